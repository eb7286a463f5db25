"""The compound moves of the planner and the solver do what the rules do, on random walks through many games.

Compiled code checks no index, so a line that goes astray would crash the process.
"""

import numpy as np
import pytest

from solitaire_agents.games.building import moves
from solitaire_agents.search.actions import action_writer
from solitaire_agents.search.planning import AFTERSTATE
from solitaire_envs import describe, invent
from solitaire_envs.games.building.game import RULES
from solitaire_envs.games.building.knowledge import position_key
from solitaire_envs.games.building.survey import SURVEY, Count, survey_piles
from solitaire_envs.jit.chance import mix
from solitaire_envs.jit.compiling import driver, jitable
from solitaire_envs.jit.machine import copy_of, scratch
from solitaire_envs.registry import find_games
from solitaire_envs.runtime.batch import Batch

write_actions = action_writer(RULES, moves.MOVES)


@jitable
def make_whole(state, move):
    if moves.begin(state, move) == AFTERSTATE:
        moves.finish(state, move)


@jitable
def walk_on(state, candidates, luck):
    """By a random move, but more often by one that builds in suit, so that runs get whole."""
    best = candidates[0]
    most = -(1 << 30)
    for move in candidates:
        child = copy_of(state)
        make_whole(child, move)
        survey = scratch(SURVEY)
        survey_piles(child, survey)
        points = mix(luck + move) % 4 - 2 * survey.counts[Count.BREAKS] - survey.counts[Count.OFF_SUIT]
        if points > most:
            best = move
            most = points
    make_whole(state, best)


@driver
def count_swaps(states, seed, first_moves, second_moves, tally):
    """The pairs of moves that touch different places, and those whose order matters all the same."""
    state = copy_of(states[0])
    for step in range(150):
        count = moves.candidates(state, first_moves)
        for first in first_moves[:count]:
            between = copy_of(state)
            if moves.begin(between, first) == AFTERSTATE:
                continue
            for second in second_moves[: moves.candidates(between, second_moves)]:
                if moves.touches(state, first) & moves.touches(between, second):
                    continue
                in_order = copy_of(between)
                swapped = copy_of(state)
                is_last = moves.begin(in_order, second) == AFTERSTATE
                tally[0] += 1
                tally[1] += is_last != (moves.begin(swapped, second) == AFTERSTATE)
                if not is_last:
                    moves.begin(swapped, first)
                    tally[1] += position_key(swapped, True) != position_key(in_order, True)
        if count == 0:
            break
        walk_on(state, first_moves[:count], 1000 * seed + step)


@driver
def count_spellings(states, seed, candidates, actions, tally):
    """The moves, and those whose single actions lead elsewhere."""
    state = copy_of(states[0])
    state.open_cards = True
    for step in range(300):
        count = moves.candidates(state, candidates)
        for move in candidates[:count]:
            made = copy_of(state)
            spelled = copy_of(state)
            make_whole(made, move)
            write_actions(spelled, move, actions, 0)
            tally[0] += 1
            tally[1] += position_key(made, True) != position_key(spelled, True)
        if count == 0:
            break
        walk_on(state, candidates[:count], 1000 * seed + step)


def faults_in(games, count, deals):
    """By the game's name. Also how many cases were checked."""
    faults = {}
    cases = 0
    for game in find_games(games):
        tally = np.zeros(2, np.int64)
        room = np.empty((2, 4 * RULES.n_actions), np.int64)
        batch = Batch(game, deals, encoding="cards")
        batch.seed(np.arange(deals))
        batch.start()
        for seed, state in enumerate(np.split(batch.episodes["state"].copy(), deals)):
            count(state, seed, *room, tally)
        cases += tally[0]
        faults |= {game.name: tally[1]} if tally[1] else {}
    return faults, cases


def test_a_move_that_the_planner_leaves_for_later_changes_nothing_for_the_next():
    """As when a pile stays empty only because the last card of the reserve has left."""
    short_reserve = describe("storehouse") | {"name": "short_reserve", "reserve": [2], "build": "any", "piles": [1] * 8}
    games = [short_reserve, "canfield", "spider", "eight_off", "invented_building:120"]
    faults, cases = faults_in(games, count_swaps, 10)
    assert not faults and cases > 100_000


@pytest.mark.slow
def test_a_move_leads_where_its_actions_do():
    """As when a run gets whole, and goes up by itself, while cards are carried over or gaps are filled."""
    for games, deals in ([invent(1084, "building"), invent(1094, "building")], 300), ("invented_building:400", 3):
        faults, cases = faults_in(games, count_spellings, deals)
        assert not faults and cases > 100_000
