"""Games from a description: the language, the engine, and its agreement with the games that have code."""

import copy
import dataclasses
import json
import pickle
import re
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

import solitaire_envs
from helpers import DECK, ROOT, legal, piles, play, python, random_action, some_rules, start
from solitaire_envs import InputError, Simulator, describe, invent
from solitaire_envs.authoring import jitable, record_type
from solitaire_envs.core.cards import FULL_DECK
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.registry import GAMES, SUITES, find_game

YUKON = """
name = "mine"
piles = [1, 6, 7, 8, 9, 10, 11]
face_down = [0, 1, 2, 3, 4, 5, 6]
build = "colour"
move = "any"
empty = "king"
"""
invented = st.builds(invent, st.integers(0, 10**6), st.sampled_from([None, "building", "building"]))


@pytest.fixture(autouse=True)
def registry_as_it_was():
    games, specs = dict(GAMES), dict(gym.registry)
    yield
    for registry, before in (GAMES, games), (gym.registry, specs):
        registry.clear()
        registry.update(before)


def walk(env, seed, steps):
    """Yield (observation, info) before each of some random moves. Going up and dealing are preferred, to get far."""
    rng = np.random.default_rng(seed)
    observation, info = env.reset(seed=seed)
    for _ in range(steps):
        yield observation, info
        keen = [move for move in legal(env) if move == "deal" or move.endswith(">f")]
        action = random_action(rng, info["action_mask"])
        if keen and rng.random() < 0.4:
            action = env.parse_action(rng.choice(sorted(keen)))
        observation, _, over, _, info = env.step(action)
        if over:
            return


def cards_in(position, base):
    cards = Counter(word for word in json.dumps(position).split('"') if word in DECK)
    for suit, ranks in position["foundations"].items():
        order = ("A23456789TJQK" * 2)[position.get("base", base) - 1 :]
        cards.update(rank + suit for height in np.atleast_1d(ranks) for rank in order[:height])
    return cards


def test_the_catalogue_holds_the_suites():
    described = {name for name, game in GAMES.items() if game.family == "building" and game.description}
    assert len(described) == 216 and described | {"klondike", "freecell"} > {*SUITES["seen"], *SUITES["unseen"]}
    assert gym.spec("Spider-v0").max_episode_steps == 2000 and gym.spec("WillOTheWisp-v0").max_episode_steps == 1000


@pytest.mark.parametrize("draw", [1, 3])
@pytest.mark.parametrize("passes", [None, 1, 2, 3])
@pytest.mark.parametrize("mask_repeats", [False, True])
def test_a_description_of_klondike_plays_in_lockstep(draw, passes, mask_repeats):
    options = {"draw": draw, "passes": passes, "mask_repeats": mask_repeats, "encoding": "cards"}
    native = SolitaireEnv("klondike", **options)
    ours = SolitaireEnv(describe("klondike") | {"name": "mine"}, **options)
    for seed in range(3):
        native.reset(seed=seed)
        assert_lockstep(ours, native, ours.reset(seed=seed)[1], seed)


@pytest.mark.parametrize("name", ["freecell", "lucky_piles", "lucky_thirteen", "luckier_thirteen"])
def test_the_description_of_an_open_game_plays_in_lockstep(name):
    """With the same deals, and automatic play included."""
    game = find_game(name)
    for seed, options in enumerate(3 * some_rules(game)):
        native = SolitaireEnv(game, encoding="cards", **options)
        ours = SolitaireEnv(game.described(options).description | {"name": "mine"}, encoding="cards")
        native.reset(seed=seed)
        assert_lockstep(ours, native, ours.reset(seed=seed)[1], seed)
    assert describe(name) == game.described(game.options).description


def assert_lockstep(ours, native, info, seed):
    rng = np.random.default_rng(seed)
    for _ in range(250):
        assert {"cells": []} | ours.position() == {"cells": []} | native.position()
        assert sorted(re.sub(r":\d+", "", move) for move in legal(ours)) == sorted(legal(native))
        action = random_action(rng, info["action_mask"])
        *_, over, _, info = ours.step(action)
        *_, native_over, _, native_info = play(native, re.sub(r":\d+", "", ours.action_name(action)))
        assert (over, info["cards_cleared"]) == (native_over, native_info["cards_cleared"])
        if over:
            return


@settings(max_examples=60)
@given(invented, st.integers(0, 1000))
def test_no_card_is_lost_and_cards_rebuilds_the_state(description, seed):
    env = SolitaireEnv(description, encoding="cards")
    simulator = Simulator(description)
    twins = 4 * description.get("decks", 1) // description.get("suits", 4)
    for observation, info in walk(env, seed, 60):
        cards = cards_in(env.position(), description.get("base", 1))
        assert set(cards.values()) == {twins} and len(cards) == 13 * description.get("suits", 4)
        assert env.observation_space.contains(observation)
        state = simulator.sample(observation, seed)
        assert (simulator.observe(state, "cards") == observation).all()
        assert cards_in(simulator.positions(state)[0], description.get("base", 1)) == cards
        assert (simulator.legal(state) == info["action_mask"]).all() or env.batch.episodes["over"][0]
    again = SolitaireEnv(description, encoding="cards")
    again.reset(options={"position": env.position()})
    assert again.position() == env.position()


@pytest.mark.parametrize("encoding", ["cards", "features"])
@settings(max_examples=40)
@given(invented, st.integers(0, 1000))
def test_no_observation_changes_when_hidden_cards_are_reordered(encoding, description, seed):
    env = SolitaireEnv(description | {"open_cards": False}, encoding=encoding)
    for step, (observation, info) in enumerate(walk(env, seed, 40)):
        before = env.position()
        env.resample_hidden(step)
        shown = env.batch.show()
        assert (shown.observations[0] == observation).all() and (shown.masks[0] == info["action_mask"]).all()
        assert env.observation_space.contains(observation)
        assert (
            env.position() != before
            or len(before.get("stock", [])) + sum(before.get("face_down", [])) < 9
            or (before.get("pass", 1) > 1)
        )


def test_twins_are_sampled_fairly():
    simulator = Simulator("spider_two_suits")
    state = simulator.deal(1)
    (position,) = simulator.positions(state)
    unknown = Counter(position["stock"] + [card for pile in position["tableau"] for card in pile[:-1]])
    samples = simulator.positions(simulator.sample(simulator.observe(state, "cards")[0], np.arange(3000)))
    for drawn in Counter(each["stock"][0] for each in samples), Counter(each["tableau"][0][0] for each in samples):
        assert chisquare([drawn[card] for card in unknown], [3000 * n / 94 for n in unknown.values()]).pvalue > 1e-4


@given(st.integers(0, 1000), st.integers(0, 236), st.integers(0, 104))
@settings(max_examples=200)
def test_a_damaged_observation_is_refused_or_is_a_position(seed, place, value):
    simulator = Simulator(["spider_two_suits", "eight_off", "forty_thieves", "thumb_and_pouch", "canfield"][seed % 5])
    observation = simulator.observe(simulator.deal(seed), "cards")[0]
    observation[place % len(observation)] = value
    try:
        state = simulator.sample(observation, 0)
    except InputError:
        return
    assert (simulator.observe(state, "cards") == observation).all()
    assert simulator.positions(simulator.from_positions(simulator.positions(state))) == simulator.positions(state)


def spider(tableau, stock="", done=6):
    return {
        "tableau": piles(tableau),
        "face_down": [0] * 10,
        "stock": stock.split(),
        "foundations": {"S": [13] * done + [0] * (8 - done)},
    }


RUN = "KS QS JS TS 9S 8S 7S 6S 5S 4S 3S 2S AS"


def test_a_whole_run_goes_up_by_a_move_or_by_itself():
    position = spider(f"{RUN[:-6]} | 2S AS ||||||||", RUN)
    env = start("SpiderOneSuit-v0", position, encoding="cards")
    assert "deal" not in legal(env) and "t0>f" not in legal(env)
    assert play(env, "t1:2>t0", "t0>f")[-1]["cards_cleared"] == 91
    env = start("SpiderOneSuit-v0", position, encoding="cards", auto_play=True, fill_gaps=False)
    assert play(env, "t1:2>t0")[-1]["cards_cleared"] == 91
    play(env, "deal", "deal")
    assert env.unwrapped.position()["tableau"][:4] == piles("KS 3S | QS 2S | JS AS | TS")


def test_two_decks_are_dealt_as_the_manual_says():
    deck = [rank + suit for suit in "HSHSHSHS" for rank in "A23456789TJQK"]
    a = 42
    for i in range(103, 0, -1):
        a = (a + 0x6D2B79F5) % 2**32
        t = (a ^ a >> 15) * (a | 1) % 2**32
        t ^= (t + (t ^ t >> 7) * (t | 61)) % 2**32
        j = (t ^ t >> 14) * (i + 1) >> 32
        deck[i], deck[j] = deck[j], deck[i]
    simulator = Simulator("spider_two_suits")
    (position,) = simulator.positions(simulator.deal(42))
    assert [pile[0] for pile in position["tableau"]] == deck[:10] and position["stock"] == deck[54:]
    assert [pile[5] for pile in position["tableau"][::3]] == deck[50:54]


def test_aces_start_up_and_cells_are_dealt_last():
    for name, cleared, cells in ("beleaguered_castle", 4, 0), ("eight_off", 0, 4):
        env = SolitaireEnv(name, encoding="cards")
        assert env.reset(seed=0)[1]["cards_cleared"] == cleared
        assert sum(map(bool, env.position().get("cells", []))) == cells


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"biuld": "any"}, ["biuld", "Did you mean 'build'"]),
        ({"build": "red"}, ["build", "alternate, suit, colour, other_suit, any"]),
        ({"piles": [8] * 7}, ["piles deals 56 cards", "decks = 1 gives 52"]),
        ({"piles": [7] * 7}, ["3 are left over", '"waste" or "piles"']),
        ({"piles": [2] * 19}, ["piles", "1 to 18"]),
        ({"reserve": [1]}, ["piles and reserve deal 53 cards"]),
        ({"reserve": [0]}, ["reserve", "from 1", "1 to 16 stacks"]),
        ({"reserve_down": True}, ["reserve_down = true", "a reserve"]),
        ({"refill": "reserve"}, ['refill = "reserve"', "one stack"]),
        ({"refill": "stock"}, ['refill = "stock"', '"waste" or "piles"']),
        ({"base": 14}, ["base", "1 to 13", '"dealt"']),
        ({"base": 2, "build": "suit", "foundations": "runs"}, ["base = 2", '"cards"']),
        ({"direction": "up"}, ["direction", "down, both"]),
        ({"face_down": [0, 1]}, ["face_down", "7 piles"]),
        ({"face_down": [1] * 7}, ["face_down", "t0", "at most 0"]),
        ({"draw": 3}, ["draw = 3", 'stock = "waste"']),
        ({"fill_gaps": True}, ["fill_gaps = true", 'stock = "piles"']),
        ({"auto_play": True}, ["auto_play", '"runs"']),
        ({"take_back": True, "suits": 2}, ["take_back", "suits = 4"]),
        ({"filled_cells": 1}, ["filled_cells", "at most cells"]),
        ({"cells": 9}, ["cells", "8"]),
        ({"decks": True}, ["decks", "1 or 2"]),
        ({"open_cards": "yes"}, ["open_cards", "True or False"]),
        ({"name": "../x"}, ["name", "russian_solitaire"]),
        ({"name": "Klondike"}, ["name", "taken"]),
        ({"move": None}, ["needs the key move", "suit_run"]),
    ],
)
def test_a_wrong_description_names_the_file_the_key_and_the_right_values(tmp_path, change, words):
    keys = describe("yukon") | change
    path = tmp_path / "wrong.toml"
    path.write_text("\n".join(f"{key} = {json.dumps(value)}" for key, value in keys.items() if value is not None))
    with pytest.raises(InputError) as raised:
        solitaire_envs.register(path)
    assert all(word in str(raised.value) for word in ["wrong.toml", *words]), raised.value


def test_an_option_that_contradicts_the_description_is_refused():
    with pytest.raises(InputError, match="auto_play = true needs"):
        gym.make("Yukon-v0", auto_play=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_spelling_and_a_file_saved_by_windows_make_no_difference(tmp_path, encoding):
    (tmp_path / "plain.toml").write_text(YUKON)
    typed = "# Müller's game\n" + YUKON.upper().replace("COLOUR", "Color") + "decks = 1\ntake_back = False\n"
    (tmp_path / "TYPED.TOML").write_text(typed, encoding, newline="\r\n")
    assert find_game(tmp_path / "TYPED.TOML") is find_game(tmp_path / "plain.toml")


def test_a_registered_description_replaces_a_bundled_one_but_not_in_a_suite():
    changed = describe("yukon") | {"empty": "any"}
    solitaire_envs.register(changed)
    env = gym.make("Yukon-v0", encoding="cards")
    assert describe("yukon") == changed == env.unwrapped.batch.game.description
    assert changed not in [game.description for game in solitaire_envs.registry.find_games("seen")]
    env.reset(seed=0)
    for twin in copy.deepcopy(env), pickle.loads(pickle.dumps(env)):
        assert twin.unwrapped.position() == env.unwrapped.position() and legal(twin) == legal(env)


def test_invented_games_never_change_and_vary():
    assert invent(7) == {
        "name": "invented_7",
        "piles": [3, 3, 3, 3, 3, 3, 2],
        "build": "alternate",
        "move": "card",
        "empty": "any",
        "cells": 6,
        "stock": "waste",
        "passes": 3,
        "take_back": True,
    }
    games = [invent(seed) for seed in range(300)]
    for key in "build", "move", "empty", "stock", "foundations", "passes", "suits", "cells":
        assert len({str(game.get(key)) for game in games}) > 1


@pytest.mark.parametrize("env_id", ["Spider-v0", "EightOff-v0", "Canfield-v0"])
@pytest.mark.filterwarnings("ignore:An illegal")
def test_check_env_passes(env_id):
    check_env(gym.make(env_id).unwrapped, skip_render_check=True)


def test_every_illegal_move_has_a_reason():
    for name in "thumb_and_pouch", "eight_off", "spiderette", "canfield", "fortress":
        env = SolitaireEnv(name, encoding="cards")
        *_, (_, info) = walk(env, 0, 20)
        for action in np.flatnonzero(info["action_mask"] == 0):
            assert env.batch.game.why_illegal(env.batch.states(0)[0], int(action)).endswith(".")


def test_a_new_description_compiles_nothing():
    env = gym.make("Yukon-v0")
    env.step(env.reset(seed=0)[1]["action_mask"].argmax())
    script = """
import gymnasium as gym, solitaire_envs
solitaire_envs.register(solitaire_envs.invent(123))
env = gym.make("Invented123-v0")
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
"""
    assert python("-c", script).stderr == ""


@pytest.mark.slow
def test_the_manuals_example_runs(cli, tmp_path):
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/descriptions.md").read_text(), re.S)
    (tmp_path / "easy_yukon.toml").write_text(blocks[0])
    table, _ = (cli(*command.split()[1:]) for command in blocks[1].splitlines())
    assert "generalist is better than heuristic" in table and "%" in (tmp_path / "game.html").read_text()
    exec(blocks[2], {})
    assert gym.make("SpiderWithCells-v0").unwrapped.parse_action("t0>c")


@pytest.mark.parametrize("deck", [FULL_DECK * 2, FULL_DECK[:32]])
def test_a_game_with_code_and_a_deck_of_its_own_is_dealt_that_deck(deck):
    @jitable
    def deal(state, cards):
        state.cards[:] = cards

    state = record_type(cards=(np.int8, len(deck)))
    rules = dataclasses.replace(find_game("golf").rules, state=state, deck=deck, deal=deal)
    dealt = np.zeros(2, state)
    for number in range(2):
        rules.dealer(dealt[number], number)
    assert sorted(dealt["cards"][0]) == sorted(deck) and dealt["cards"][0].tolist() != dealt["cards"][1].tolist()
