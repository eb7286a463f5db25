"""What release 4678339 showed of building games: observations, masks, menus, the heuristic's play, and tokens.

That release wrote `released/building/digests.json`. Never rewrite it: stored networks and cited scores rest on it.
"""

import json
import zlib

import gymnasium as gym
import numpy as np
import pytest

from helpers import ROOT
from solitaire_agents import load_policy
from solitaire_agents.search.defaults import planning_for
from solitaire_agents.search.planning import TOKENS
from solitaire_envs import invent
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.games.building.moves import DEAL, move_of
from solitaire_envs.games.building.rules import move_cards
from solitaire_envs.jit.compiling import driver, records
from solitaire_envs.jit.machine import copy_of
from solitaire_envs.jit.moves import NO_MOVE
from solitaire_envs.registry import find_game

DIGESTS = json.loads((ROOT / "tests/released/building/digests.json").read_text())
HEURISTIC = load_policy("heuristic", game="yukon")
FIRST_DEAL = 10_000_000
describe_position = planning_for(find_game("yukon")).describe


def rules_of(label):
    """A label is a game's name or an invented game's seed, and then its options as JSON."""
    name, _, options = label.partition(" ")
    return invent(int(name)) if name.isdigit() else name, json.loads(options or "{}")


def digest_of(arrays):
    digest = 0
    for array in arrays:
        digest = zlib.crc32(np.ascontiguousarray(array), digest)
    return f"{digest:08x}"


def scattered(masks, step):
    """A legal action for each game, with no random generator."""
    turn = (7 * step + np.arange(len(masks))) % masks.sum(axis=1)
    return (masks.cumsum(axis=1) > turn[:, None]).argmax(axis=1)


def menus(game, options):
    """Eight games in the heuristic's hands, and four that stray from it at every third step."""
    envs = gym.make_vec("Solitaire-v0", 12, games=[game], reward="progress", **options)
    observations, info = envs.reset(seed=0)
    for step in range(160):
        actions = HEURISTIC(observations, info["action_mask"])
        if step % 3 == 0:
            actions[8:] = scattered(info["action_mask"][8:], step)
        observations, rewards, terminated, _, info = envs.step(actions)
        yield from (actions, observations, info["action_mask"], rewards.round(9), terminated, info["moves"])


def heuristic_positions(game, options):
    """Every seventh position of two games, with its menu in words."""
    env = SolitaireEnv(game, encoding="menu", **options)
    for deal in FIRST_DEAL, FIRST_DEAL + 1:
        observation, info = env.reset(options={"deal": deal})
        for step in range(140):
            if step % 7 == 0:
                yield env.position(), env.menu()
            observation, _, over, _, info = env.step(HEURISTIC(observation[None], info["action_mask"][None])[0])
            if over:
                break


def rows(game, options):
    for _, menu in heuristic_positions(game, options):
        yield np.frombuffer(json.dumps(menu).encode(), np.uint8)


def observations(game, options, encoding):
    """A few single moves on from each of the heuristic's positions."""
    positions = [position for position, _ in heuristic_positions(game, options)]
    env_id = "solitaire_envs.vector:SolitaireVectorEnv"
    spec = gym.envs.registration.EnvSpec("Pinned-v0", vector_entry_point=env_id)
    envs = gym.make_vec(spec, len(positions), game=game, encoding=encoding, mask_repeats=encoding == "cards", **options)
    shown, info = envs.reset(seed=0, options={"position": positions})
    for step in range(6):
        yield from (shown, info["action_mask"])
        shown, *_, info = envs.step(scattered(info["action_mask"], step))


@driver
def describe_afterstates(states, actions, tokens):
    """The position itself, and then the afterstate of each action."""
    tokens[0].move = NO_MOVE
    describe_position(states[0], tokens[0])
    for index, action in enumerate(actions):
        after = copy_of(states[0])
        move = move_of(after, action)
        if move != DEAL:
            move_cards(after, move)
        tokens[index + 1].move = action
        describe_position(after, tokens[index + 1])


def tokens(game, options):
    env = SolitaireEnv(game, encoding="cards", **options)
    for position, _ in heuristic_positions(game, options):
        actions = np.flatnonzero(env.reset(options={"position": position})[1]["action_mask"])
        if env.batch.episodes["over"][0]:
            continue
        lists = records(len(actions) + 1, TOKENS)
        describe_afterstates(env.batch.states(0), actions, lists)
        yield from (lists["count"], lists["index"], lists["group"], lists["prior"].round(9))


SHOWN = {
    "menus": menus,
    "rows": rows,
    "cards": lambda game, options: observations(game, options, "cards"),
    "features": lambda game, options: observations(game, options, "features"),
    "tokens": tokens,
}


@pytest.mark.parametrize("kind", SHOWN)
@pytest.mark.parametrize("invented", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["named", "invented"])
def test_a_released_building_game_shows_what_it_did(kind, invented):
    expected = {label: each[kind] for label, each in DIGESTS.items() if kind in each and label.isdigit() == invented}
    assert len(expected) > 28
    assert {label: digest_of(SHOWN[kind](*rules_of(label))) for label in expected} == expected
