"""Seeded nonsense at every public way into compiled code: it is refused with InputError, or it is harmless.

Run with NUMBA_BOUNDSCHECK=1 and a fresh NUMBA_CACHE_DIR, a bad index in compiled code fails these tests too.
"""

import contextlib
import copy
import runpy
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

import solitaire_envs
from helpers import DECK, GAMES, ROOT, all_rules, each_game
from solitaire_agents import load_policy
from solitaire_envs import InputError, Simulator

pytestmark = pytest.mark.filterwarnings("ignore:An illegal", "ignore:.*other rules")
every_game = each_game()
POLICIES = ["random", "heuristic", "search,nodes=200", "pretrained", "pretrained+search,nodes=100"]
ODDITIES = [None, "deal", 1.5, -1, 2**70, [], [[1], [2, 3]], {}, [None], np.nan, np.zeros((2, 2, 2)), np.array(["AS"])]


def unless_refused(call, *arguments, **keywords):
    with contextlib.suppress(InputError):
        return call(*arguments, **keywords)
    return None


def play_on(sim, states, rng, steps=50):
    """All the states of random play from these."""
    line = [states]
    for _ in range(steps):
        playing = line[-1][~sim.status(line[-1])[0]]
        line.append(sim.step(playing, (sim.legal(playing) * (1 + rng.random((len(playing), sim.n_actions)))).argmax(1)))
    return np.concatenate(line)


def near_misses(sim, rng, count):
    """Real `cards` observations with one or two values swapped, copied, zeroed or replaced."""
    observations = sim.observe(rng.choice(play_on(sim, sim.deal(range(4)), rng, 120), count), "cards")
    for values in observations:
        for _ in range(rng.integers(1, 3)):
            a, b = rng.integers(len(values), size=2)
            edits = (values[b], values[a]), (values[b], values[b]), (0, values[b]), (rng.integers(56), values[b])
            values[a], values[b] = edits[rng.integers(len(edits))]
    return observations


def accepted(sim, observations):
    return np.array([each for each in observations if unless_refused(sim.sample, each, 0) is not None])


@every_game
def test_an_observation_is_refused_or_is_a_position(game):
    rng = np.random.default_rng(0)
    for options in all_rules(game):
        sim = Simulator(game.name, **options)
        tried = near_misses(sim, rng, 100 + 1600 // len(all_rules(game)))
        possible = accepted(sim, tried)
        assert 0 < len(possible) < len(tried)
        states = sim.sample(possible, 0)
        assert (sim.observe(states, "cards") == possible).all()
        sim.from_positions(sim.positions(states))  # which has its own checks
        later = play_on(sim, states[:30], rng)
        for name, encoding in game.encodings.items():
            shown = sim.observe(later, name)
            assert shown.min() >= 0 and shown.max() <= encoding.high
        sim.sample(sim.observe(later, "cards"), 0)


@every_game
def test_random_observations_are_refused(game):
    rng, sim, cards = np.random.default_rng(0), Simulator(game.name), game.encodings["cards"]
    real = sim.observe(sim.deal(1), "cards")
    spoiled = [real + 0.5, real * np.nan, real.astype(np.int64) + 256, real[:, 1:], *ODDITIES]
    for low, high in (0, 2), (0, 56), (-128, 128):
        spoiled += list(rng.integers(low, high, (50, *cards.shape), np.int8))
    for observation in spoiled:
        with pytest.raises(InputError):
            sim.sample(observation, 0)
    for same in real.astype(np.float32), real.tolist(), np.repeat(real, 2, axis=1)[:, ::2]:
        assert sim.sample(same, 0) == sim.sample(real, 0)


@every_game
@pytest.mark.parametrize("spec", POLICIES)
@pytest.mark.slow
def test_a_built_in_policy_refuses_nonsense_or_keeps_to_the_mask(game, spec):
    rng, sim, policy = np.random.default_rng(0), Simulator(game.name), load_policy(spec, game=game.name)
    space, seeds = game.encodings[policy.encoding].space(), np.zeros(1, np.uint64)
    space.seed(0)
    tried = near_misses(sim, rng, 300)
    states = sim.sample(accepted(sim, tried)[:12], 0)
    views = [*sim.observe(states, policy.encoding), *(space.sample() for _ in range(6))]
    views += list(tried[:12]) * (policy.encoding == "cards")
    for view, legal in zip(views, np.resize(sim.legal(states), (len(views), game.n_actions)), strict=True):
        act, chosen = policy.start(seeds), rng.random(game.n_actions) < 0.5
        for mask in legal, legal & chosen, chosen, legal | True, np.arange(game.n_actions) == 0, legal & False:
            actions = unless_refused(act, view[None], mask[None])
            assert actions is None or mask[actions[0]] or (not mask.any() and 0 <= actions[0] < game.n_actions)
    if policy.encoding == "cards" and spec != "random":
        with pytest.raises(InputError, match="impossible"):
            policy.start(seeds)(space.sample()[None], np.ones((1, game.n_actions), bool))


def test_a_mask_from_other_rules_is_named():
    position = {"tableau": [["KS"], *[[]] * 6], "stock": ["5C"], "waste": ["AS"]}
    observation, info = gym.make("Golf-v0", encoding="cards", wrap=True).reset(options={"position": position})
    with pytest.raises(InputError, match="load the policy with the env's options"):
        load_policy("heuristic", game="golf")(observation[None], info["action_mask"][None])


@every_game
def test_states_that_the_simulator_did_not_make_are_refused(game):
    rng, sim = np.random.default_rng(0), Simulator(game.name)
    states = sim.deal(range(sim.dtype.itemsize))
    flipped = states.copy()
    flipped.view(np.uint8).reshape(len(states), -1)[np.diag_indices(len(states))] ^= 16
    fakes = [*flipped[:, None], np.zeros(1, sim.dtype), np.frombuffer(rng.bytes(sim.dtype.itemsize), sim.dtype)]
    fakes += [Simulator(other.name).deal(1) for other in GAMES if other is not game]
    fakes += [Simulator(game.name, **options).deal(1) for options in all_rules(game) if options != game.options]
    calls = sim.legal, sim.children, sim.observe, sim.status, sim.key, sim.positions, lambda each: sim.step(each, 0)
    for call in calls:
        for fake in [*fakes, *ODDITIES]:
            with pytest.raises(InputError, match=r"made by|form an array"):
                call(fake)


@every_game
def test_odd_actions_seeds_deals_and_positions_are_refused_or_played(game):
    rng, sim, envs = np.random.default_rng(0), Simulator(game.name), gym.make_vec(game.env_id, 2, encoding="cards")
    states, _ = sim.deal([1, 2]), envs.reset(seed=0)
    for odd in [*ODDITIES, [0, game.n_actions], [-1, 0], np.array([2**63, 0], np.uint64)]:
        assert unless_refused(sim.step, states, odd) is None
        unless_refused(sim.sample, sim.observe(states, "cards"), odd)
        unless_refused(sim.from_positions, odd)
    for actions in [0, game.n_actions], [-1, 0], np.array([2**63, 0], np.uint64), [0.5, 1]:
        assert unless_refused(envs.step, actions) is None
    played = 0
    for position in sim.positions(rng.choice(play_on(sim, states, rng), 300)):
        spoil(position, rng)
        if (given := unless_refused(sim.from_positions, [position])) is not None:
            shown, _ = envs.reset(options={"position": position})
            assert (sim.observe(sim.sample(shown, 0), "cards") == sim.observe(given, "cards")).all()
            played += len(play_on(sim, given, rng, 10)) > 1
    assert played


def spoil(position, rng):
    """Replace, drop or move one item of a position."""

    def somewhere():
        holder, key = position, rng.choice(list(position))
        while isinstance(inner := holder[key], list | dict) and inner and rng.random() < 0.9:
            holder, key = inner, rng.choice(list(inner) if isinstance(inner, dict) else len(inner))
        return holder, key

    (holder, key), (other, other_key), kind = somewhere(), somewhere(), rng.integers(4)
    if kind == 0:
        holder[key] = [*DECK[::9], 0, 3, 14, 200, -1, None, [], 1.5][rng.integers(14)]
    elif kind == 1:
        holder.pop(key)
    elif kind == 2 and isinstance(other, list):
        other.append(copy.deepcopy(holder.pop(key)))
    else:
        holder[key], other[other_key] = copy.deepcopy((other[other_key], holder[key]))


@pytest.mark.slow
def test_the_kernels_refuse_what_the_calls_do():
    rng, sim = np.random.default_rng(0), Simulator("golf", wrap=True)
    kernels, (state, out), children = sim.kernels, sim.deal([1, 2]), np.zeros(8, sim.dtype)
    mask, actions, cards = np.zeros(8, bool), np.zeros(8, np.int64), np.zeros(88, np.int8)
    mistakes = [(kernels.deal, -1, out), (kernels.step, state, 8, out), (kernels.step, state, -1, out)]
    mistakes += [(kernels.legal, state, mask[1:]), (kernels.observe_cards, state, cards[1:])]
    mistakes += [(kernels.children, state, children[:0], actions), (kernels.children, state, children, actions[:0])]
    mistakes += [(kernels.sample, cards[1:], 0, out), (kernels.sample, cards - 1, 0, out)]
    mistakes += [(kernels.key, Simulator("aces_up").deal(1)[0]), (kernels.deal, 1, Simulator("aces_up").deal(1)[0])]
    for fake in children[0], Simulator("golf").deal(1)[0]:
        mistakes += [(kernels.key, fake), (kernels.status, fake), (kernels.step, fake, 7, out)]
        mistakes += [(kernels.legal, fake, mask), (kernels.children, fake, children, actions)]
    for kernel, *arguments in mistakes:
        with pytest.raises(InputError):
            kernel(*arguments)
    for observation in near_misses(sim, rng, 300):
        if (expected := unless_refused(sim.sample, observation, 5)) is None:
            with pytest.raises(InputError):
                kernels.sample(observation, 5, out)
        else:
            kernels.sample(observation, 5, out)
            assert out == expected


def test_a_game_that_does_not_say_what_is_possible_is_checked_all_the_same(monkeypatch):
    monkeypatch.setattr(solitaire_envs, "register", (games := []).append)
    runpy.run_path(str(ROOT / "examples/my_game.py"))
    exact, silent = Simulator(games[0]), Simulator(replace(games[0], rules=replace(games[0].rules, is_possible=None)))
    tried = near_misses(exact, np.random.default_rng(0), 300)
    strictly, loosely = accepted(exact, tried), accepted(silent, tried)
    exact.from_positions(exact.positions(exact.sample(strictly, 0)))
    assert set(map(bytes, strictly)) <= set(map(bytes, loosely)) and 0 < len(strictly) <= len(loosely) < len(tried)
    assert all(len(set(cards[cards > 0])) == (cards > 0).sum() for cards in loosely)
