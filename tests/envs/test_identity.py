"""A game is its rules. Its name is a label, which means one game at a time, in every process."""

import copy
import dataclasses
import pickle

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import python
from solitaire_envs import InputError, describe, invent, register
from solitaire_envs.core.identity import identity_of
from solitaire_envs.registry import GAMES, SUITES, find_game, find_games


@pytest.fixture(autouse=True)
def registry_restored():
    games, specs = dict(GAMES), dict(gym.registry)
    yield
    for registry, before in (GAMES, games), (gym.registry, specs):
        registry.clear()
        registry.update(before)


@given(st.integers(0, 10**6), st.sampled_from(["building", "removal"]))
def test_a_name_makes_no_difference_and_an_option_is_its_key(seed, family):
    description = invent(seed, family=family) | {"open_cards": False}
    game = find_game(description)
    assert identity_of(game) == identity_of(find_game(description | {"name": "renamed"}))
    shown = identity_of(game, {"open_cards": True})
    assert shown == identity_of(find_game(description | {"open_cards": True})) != identity_of(game)
    assert shown == identity_of(game, seeing_all=True)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("klondike", {"draw": 1}),
        ("golf", {"wrap": True}),
        ("freecell", {"auto_play": False}),
        ("lucky_piles", {"take_back": False}),
    ],
)
def test_a_game_with_code_of_its_own_is_its_description(name, options):
    coded, described = find_game(name), find_game(describe(name) | {"name": "mine"})
    assert identity_of(coded) == identity_of(described) != identity_of(coded, options)
    assert identity_of(coded, options) == identity_of(described, options)


def test_other_deals_make_another_game():
    shuffled_as_ours = {key: value for key, value in describe("freecell").items() if key != "shuffle"}
    assert identity_of(find_game(shuffled_as_ours | {"name": "mine"})) != identity_of(find_game("freecell"))


def test_no_two_bundled_games_are_the_same():
    assert len({identity_of(game) for game in GAMES.values()}) == len(GAMES)


@pytest.mark.parametrize(("first", "second"), [("spider", "spider_v0"), ("forty_thieves", "fortythieves")])
def test_registering_keeps_a_game_whose_name_looks_alike(first, second):
    before = find_game(first)
    register(describe("yukon") | {"name": second})
    mine = find_game(second)
    assert mine.name == second and find_game(mine.env_id) is mine
    assert find_game(first) is find_game(before.env_id) is gym.make(before.env_id).unwrapped.batch.game is before


def test_two_names_that_give_one_id_are_refused():
    register(describe("yukon") | {"name": "v_1_12"})
    with pytest.raises(InputError, match="gives the id V112-v0, which v_1_12 has already"):
        register(describe("wasp") | {"name": "v_11_2"})
    assert describe("V112-v0") == describe("yukon") | {"name": "v_1_12"}


def test_a_wrong_description_in_a_list_is_named():
    with pytest.raises(InputError, match=r"In game 2 of the list, 'mine': .*value of build"):
        find_games(["yukon", describe("wasp") | {"name": "mine", "build": "up"}])


def test_a_bundled_description_is_registered_as_any_other_would_be():
    for name, game in dict(GAMES).items():
        assert game.name == name and gym.spec(game.env_id).max_episode_steps == game.max_steps
    bundled = gym.spec("Pyramid-v0")
    register(describe("pyramid"))
    assert gym.spec("Pyramid-v0") == copy.deepcopy(bundled) == pickle.loads(pickle.dumps(bundled))
    assert gym.spec("Pyramid-v0").to_json() == bundled.to_json()
    assert dataclasses.replace(bundled, max_episode_steps=5).make().spec.max_episode_steps == 5


COUNT_READS = """
import sys
read = []
sys.addaudithook(lambda event, details: event == "open" and "catalogue" in str(details[0]) and read.append(details[0]))
import solitaire_envs
assert not read
solitaire_envs.describe("TriPeaks-v0")
assert len(read) == 1
"""


def test_a_bundled_description_is_read_only_when_it_is_used():
    python("-c", COUNT_READS)


WORKERS = """
import multiprocessing
import gymnasium as gym
import solitaire_envs


def cells():
    return solitaire_envs.describe("yukon").get("cells")


if __name__ == "__main__":
    solitaire_envs.register(solitaire_envs.describe("yukon") | {"cells": 2})
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        assert pool.apply(cells) == 2
    envs = gym.make_vec("Solitaire-v0", 1, "async", {"context": "spawn"}, games=["yukon"])
    envs.reset(seed=0)
    assert envs.call("position")[0]["cells"] == [None, None]
    envs.close()
"""


@pytest.mark.slow
def test_a_fresh_worker_plays_the_description_that_replaced_a_bundled_game(tmp_path):
    (tmp_path / "workers.py").write_text(WORKERS)
    python(tmp_path / "workers.py")


def test_no_game_of_a_test_suite_is_a_game_of_its_training_suite():
    rules = {suite: {identity_of(game) for game in find_games(suite)} for suite in SUITES}
    assert {suite: len(games) for suite, games in rules.items()} == {
        "seen": 20,
        "unseen": 10,
        "wide_seen": 199,
        "wide_unseen": 50,
    }
    assert rules["seen"] < rules["wide_seen"]
    assert rules["wide_seen"].isdisjoint(rules["unseen"] | rules["wide_unseen"])
