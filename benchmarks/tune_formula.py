"""Tune a column of the weights in a family's formula.py, on the wins of `search` in games that are for training.

It is the cross-entropy method. Each round tries weights around the best so far, all on the same new training deals, and
moves to the mean of those that won most. Validation deals then compare the result with the weights in the package.
"""

import argparse
import copy
import itertools
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

import numpy as np
from rich.progress import track

from solitaire_agents import load_policy
from solitaire_agents.playing.arena import Arena, play_batch
from solitaire_envs.core.deals import FIRST_TRAINING_DEAL, parse_deals
from solitaire_envs.core.game import Game
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import find_games
from timing import print_table

TRIALS = 16  # in a round
KEPT = 4
LEAST_STEP = 0.1  # in tenths of log-odds, so that a weight of 0 can move
FIRST_STEP = 0.3  # as a share of each weight, to which the least step is added
SHRINKING = 0.93  # of the steps, in each round
BUILDING = import_module("solitaire_agents.games.building.formula")
REMOVAL = import_module("solitaire_agents.games.removal.formula")
KINDS = {kind.name.lower(): (formula, kind) for formula in (BUILDING, REMOVAL) for kind in formula.Kind}
del KINDS["open"], KINDS["open_runs"]  # the solver's
TRAINING_GAMES = {BUILDING: "seen", REMOVAL: ["tri_peaks", "escalator", "double_putt", "pyramid_thirteen", "pyramid"]}


def games_of(formula: ModuleType, kind: int) -> list[Game]:
    games = [
        game for game in find_games(TRAINING_GAMES[formula]) if game.description and game.hides_cards(game.options)
    ]
    return [game for game in games if formula.kind_of(game.blank(game.options)[0]) == kind]


def wins(games: list[Game], weights: Array, deals: Array) -> Array:
    """Whether `search` wins each deal of each game with these weights."""
    won = []
    for game in games:
        policy = copy.copy(load_policy("search", game))
        policy.evaluator = policy.evaluator._replace(weights=np.array([weights], np.float32))
        arena = Arena(game, game.options, game.step_cap(game.options))
        won.append(play_batch(arena, policy, deals).outcomes["won"])
    return np.array(won, int)


def training_deals(count: int) -> Iterator[Array]:
    for first in itertools.count(FIRST_TRAINING_DEAL, count):
        yield np.arange(first, first + count)


def tune(games: list[Game], weights: Array, rounds: int, deals: int, seed: int) -> Array:
    rng = np.random.default_rng(seed)
    steps = FIRST_STEP * abs(weights) + LEAST_STEP
    for _, batch in zip(track(range(rounds), "tuning"), training_deals(deals), strict=False):
        changes = rng.normal(scale=steps, size=(TRIALS // 2, len(weights)))
        trials = weights + np.concatenate([changes, -changes])
        scores = [wins(games, trial, batch).sum() for trial in trials]
        weights = trials[np.argsort(scores)[-KEPT:]].mean(axis=0)
        steps *= SHRINKING
    return weights.round(2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--deals", type=int, default=300, help="Of each game, in a round.")
    parser.add_argument("--validation", type=int, default=2000, help="Deals of each game.")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    formula, kind = KINDS[arguments.kind]
    games = games_of(formula, kind)
    before = formula.WEIGHTS[kind]
    after = tune(games, before, arguments.rounds, arguments.deals, arguments.seed)
    print_table(
        ["Term", "Before", "After"], [[term.name, f"{before[term]:.2f}", f"{after[term]:.2f}"] for term in formula.Term]
    )

    validation = parse_deals(f"validation:{arguments.validation}")
    rows = []
    for game, old, new in zip(games, wins(games, before, validation), wins(games, after, validation), strict=True):
        rows.append([game.name, f"{old.mean():.1%}", f"{new.mean():.1%}", (new > old).sum(), (new < old).sum()])
    print_table([f"validation:{arguments.validation}", "Before", "After", "Deals gained", "Deals lost"], rows)
