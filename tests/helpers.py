import itertools
import os
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from solitaire_envs.registry import GAMES as REGISTERED

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-c", "from solitaire_agents.cli import main; main()"]
GAMES = [
    game for game in REGISTERED.values() if not game.description
]  # tests/envs/games/test_building.py has the others
QUICK_GAMES = "klondike", "aces_up", "golf"
ENCODINGS = ["features", "planes", "cards"]
DECK = [rank + suit for suit in "CDHS" for rank in "A23456789TJQK"]
WORKED_EXAMPLE = ["t0>x", "t2>x", "deal", "t3>x", "deal", "deal", "t2>x", "t1>x", "t1>x", "t2>x"]


def name_of(value):
    return getattr(value, "name", None)


def each_game(games=GAMES):
    """Run a test on each. A game with code of its own compiles for a while, so all but three are marked slow."""
    marked = [pytest.param(game, marks=[] if game.name in QUICK_GAMES else pytest.mark.slow) for game in games]
    return pytest.mark.parametrize("game", marked, ids=name_of)


def all_rules(game):
    """Every combination of a game's options."""
    values = [game.choices[name].values if name in game.choices else (False, True) for name in game.options]
    return [dict(zip(game.options, chosen, strict=True)) for chosen in itertools.product(*values)]


def some_rules(game):
    """A few combinations in which every two values of two options meet, for tests that are too slow for all."""
    chosen, unmet = [], {pair for options in all_rules(game) for pair in _pairs(options)}
    while unmet:
        chosen.append(max(all_rules(game), key=lambda options: len(_pairs(options) & unmet)))
        unmet -= _pairs(chosen[-1])
    return chosen or all_rules(game)


def _pairs(options):
    return set(itertools.combinations_with_replacement(options.items(), 2))


def random_action(rng, mask):
    return int(rng.choice(np.flatnonzero(mask)))


def legal(env):
    game = env.unwrapped
    return {game.action_name(action) for action in np.flatnonzero(game.action_masks())}


def play(env, *moves):
    """Make moves by name, and return the last step."""
    return [env.step(env.unwrapped.parse_action(move)) for move in moves][-1]


def start(env_id, position, **options):
    env = gym.make(env_id, **{"on_illegal": "raise"} | options)
    env.reset(options={"position": position})
    return env


def piles(text):
    """ "AS 2H | | 3D" as three piles, bottom card first."""
    return [pile.split() for pile in text.split("|")]


def wins(env_id, reset_options, moves, **options):
    """Whether the moves are legal, and win within the env's cap."""
    env = gym.make(env_id, on_illegal="raise", encoding="cards", **options)
    _, info = env.reset(options=reset_options)
    for move in moves:
        _, _, terminated, truncated, info = play(env, move)
        assert terminated or not truncated
    return info["is_success"]


def python(*arguments, cwd=None, **variables):
    """Run a fresh interpreter, which must succeed."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, env=os.environ | variables
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done


def wait_for(condition, process, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.02)


def games_met_in_lockstep(native, stock, steps):
    """Step two vector envs of mixed games alike, and hold them equal. Returns the names of the games that came up."""
    rng = np.random.default_rng(0)
    seeds = list(range(native.num_envs))
    result = native.reset(seed=seeds)
    assert data_equivalence(result, stock.reset(seed=seeds), exact=True)
    met = set()
    for _ in range(steps):
        actions = np.array([random_action(rng, mask) for mask in result[-1]["action_mask"]])
        result = native.step(actions)
        assert data_equivalence(result, stock.step(actions), exact=True)
        met |= {native.games[index] for index in result[-1]["game"]}
    return met
