"""The cap on single moves, where one step makes several."""

from types import SimpleNamespace

import numpy as np
import pytest

from solitaire_agents import evaluate, load_policy
from solitaire_agents.playing.arena import Arena, play_batch
from solitaire_envs import describe
from solitaire_envs.registry import find_game
from solitaire_envs.runtime.batch import Batch


@pytest.mark.parametrize("name", ["klondike", "pyramid"])
@pytest.mark.parametrize("cap", [1, 5, 8, 40, 50])
def test_a_game_ends_at_the_cap_where_its_single_moves_would(name, cap):
    game = find_game(name)
    policy = load_policy("random,encoding=menu", game)
    deals = np.arange(1, 41)
    whole = play_batch(Arena(game, game.options, 5000), policy, deals, keep_moves=True)
    capped = play_batch(Arena(game, game.options, cap), policy, deals, keep_moves=True)
    is_longer = whole.outcomes["moves"] > cap
    assert capped.outcomes["truncated"][is_longer].all() and not capped.outcomes["won"][is_longer].any()
    assert (capped.outcomes[~is_longer] == whole.outcomes[~is_longer]).all() and is_longer.any()
    for deal, outcome, line, all_moves in zip(deals, capped.outcomes, capped.lines(), whole.lines(), strict=True):
        assert line.tolist() == all_moves[:cap].tolist()
        plain = Batch(game, 1, encoding="cards", on_illegal="raise")
        plain.start(deal=int(deal))
        for action in line:
            plain.step([action])
        assert plain.show().info()["cards_cleared"] == outcome["cards_cleared"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*other rules")
def test_the_default_cap_leaves_room_for_the_menus_own_dealing():
    def wins(**cap):
        result = evaluate("indian", "generalist", "test:40", options={"passes": None}, **cap)
        return result.outcomes["generalist"]["won"].sum()

    indian = find_game("indian")
    assert indian.step_cap({"passes": None}) > indian.step_cap({})
    assert wins() == wins(max_steps=100_000) > wins(max_steps=1000)


def test_the_rule_of_thumb_resigns_where_it_would_idle_to_the_cap_and_wins_the_same_games():
    game = find_game(describe("easthaven") | {"name": "with_cells", "cells": 4})
    arena = Arena(game, game.options, game.max_steps)
    heuristic = load_policy("heuristic", game)
    stubborn = load_policy(lambda menus, masks: heuristic(menus, masks), game, encoding="menu")
    ours, theirs = (play_batch(arena, policy, np.arange(1, 33), keep_moves=True) for policy in (heuristic, stubborn))
    assert theirs.outcomes["truncated"].sum() == 14 and ours.outcomes["truncated"].sum() <= 1
    assert (ours.outcomes["truncated"] | ours.outcomes["resigned"] == theirs.outcomes["truncated"]).all()
    assert (ours.outcomes[["won", "cards_cleared"]] == theirs.outcomes[["won", "cards_cleared"]]).all()
    for line, whole in zip(ours.lines(), theirs.lines(), strict=True):
        assert line.tolist() == whole[: len(line)].tolist() and (len(line) == len(whole) or len(line) <= 950)


def test_random_rows_resign_where_they_idle_and_a_users_policy_never_does():
    built_in = load_policy("random,encoding=menu")
    users = SimpleNamespace(start=built_in.start, encoding="menu")
    outcomes = evaluate("roslin", {"theirs": users}, "validation:100", baseline=built_in).outcomes
    ours, theirs = outcomes["random,encoding=menu"], outcomes["theirs"]
    assert ours["truncated"].sum() <= 2 < theirs["truncated"].sum() and not theirs["resigned"].any()
    assert (ours[["won", "cards_cleared"]] == theirs[["won", "cards_cleared"]]).all()
