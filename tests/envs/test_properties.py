"""What holds in every game, under every option. A new game is picked up from the registry."""

import copy
import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from hypothesis import given
from hypothesis import strategies as st

from helpers import DECK, ENCODINGS, all_rules, each_game, random_action, some_rules
from solitaire_envs import TextPlay
from solitaire_envs.core.cards import FACE_DOWN, card_name

pytestmark = [each_game(), pytest.mark.filterwarnings("ignore:An illegal")]
seeds = st.integers(0, 2**32 - 1)


def walk(env, seed, steps=60):
    """Yield (observation, info) before each of some random legal moves, until the game is over."""
    rng, (observation, info), over = np.random.default_rng(seed), env.reset(seed=seed), False
    for _ in range(steps):
        yield observation, info
        observation, _, over, _, info = env.step(random_action(rng, info["action_mask"]))
        if over:
            return


def with_idle_turns(env, steps):
    """Add whether the waste was turned over since a card was last played, which a position does not record."""
    table, passes = None, None
    for step in steps:
        position = env.unwrapped.position()
        if table != (table := {key: value for key, value in position.items() if key not in ("stock", "waste", "pass")}):
            passes = position.get("pass")
        yield *step, position.get("pass") != passes


def cards_in(position):
    return [word for word in json.dumps(position).split('"') if word in DECK]


def unknown_cards(game, position, options):
    """The cards whose places the player would not know, if the game's option to show them were off."""
    options = game.resolve(options | ({game.open_option: False} if game.open_option in game.options else {}))
    state = game.state_of(position, options)[0]
    table, known = game.read(state), game.known_table(state, options)
    piles = [pair for zone in game.zones for pair in zip(table[zone.key], known[zone.key], strict=True)]
    return [card_name(card) for pair in piles for card, shown in zip(*pair, strict=True) if shown == FACE_DOWN]


def renamed(value, names):
    """A position, or part of one, with some cards replaced by others."""
    if isinstance(value, dict):
        return {key: renamed(part, names) for key, part in value.items()}
    return [renamed(part, names) for part in value] if isinstance(value, list) else names.get(value, value)


def swap_two_unknown_cards(game, position, options, rng):
    """The new position and the two cards. With fewer than two unknown cards, nothing is swapped."""
    unknown = unknown_cards(game, position, options)
    pair = rng.choice(unknown, 2, replace=False).tolist() if len(unknown) > 1 else []
    return renamed(position, dict(zip(pair, reversed(pair), strict=True))), set(pair)


def steps_for(game):
    """Fewer for each set of options where there are many, so that every game takes about as long."""
    return min(60, 800 // len(all_rules(game)))


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.filterwarnings("ignore::UserWarning:stable_baselines3")
def test_both_env_checkers_pass(game, encoding):
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    check_env(gym.make(game.env_id, encoding=encoding).unwrapped, skip_render_check=True)
    sb3_check_env(gym.make(game.env_id, encoding=encoding))


def test_cards_are_conserved_and_positions_round_trip(game):
    for seed, options in enumerate(all_rules(game)):
        env, twin = gym.make(game.env_id, **options), gym.make(game.env_id, **options)
        for observation, info, turned_over in with_idle_turns(env, walk(env, seed, steps_for(game))):
            position = env.unwrapped.position()
            cards = cards_in(position)
            assert len(set(cards)) == len(cards)
            if "waste" in position and "foundations" not in position:  # cleared cards stay in sight there
                left = len(cards_in(position["tableau"]))
                assert len(cards) == len(game.deck) and info["cards_cleared"] + left == game.to_clear
            else:
                assert len(cards) + info["cards_cleared"] == len(game.deck)
            again, twin_info = twin.reset(options={"position": position})
            assert twin.unwrapped.position() == position and twin_info["deal"] == -1
            assert (again == observation).all() != turned_over
            assert (twin_info["action_mask"] == info["action_mask"]).all()


def test_exactly_the_moves_in_the_mask_change_the_position(game):
    for seed, options in enumerate(all_rules(game)):
        env, everything = gym.make(game.env_id, **options), np.arange(game.n_actions)
        trials = gym.make_vec(game.env_id, game.n_actions, encoding="cards", **options)
        for _, info in walk(env, seed, steps_for(game)):
            before, _ = trials.reset(options={"position": env.unwrapped.position()})
            after, _, terminated, _, trial_info = trials.step(everything)
            changed = (after != before).any(axis=1)
            assert (changed == info["action_mask"]).all() or (terminated.all() and not changed.any())
            assert (trial_info["illegal_action"] == ~changed).all() or terminated.all()


@pytest.mark.parametrize("mode", list(AutoresetMode))
@given(seed=seeds, data=st.data())
def test_vector_envs_agree_with_single_ones(game, mode, seed, data):
    options = data.draw(st.sampled_from(all_rules(game))) | {
        "max_episode_steps": 12,
        "reward": "progress",
        "mask_repeats": data.draw(st.booleans()),
        "on_illegal": data.draw(st.sampled_from(["ignore", "terminate"])),
    }
    native = gym.make_vec(game.env_id, 3, autoreset_mode=mode, threads=data.draw(st.integers(1, 2)), **options)
    stock = gym.make_vec(game.env_id, 3, "sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert native.metadata["autoreset_mode"] is mode
    rng, env_seeds = np.random.default_rng(seed), [seed, seed + 5, 7]
    result = native.reset(seed=env_seeds)
    assert data_equivalence(result, stock.reset(seed=env_seeds), exact=True)
    for _ in range(30):
        actions = np.array([random_action(rng, mask) if rng.random() < 0.9 else 1 for mask in native.action_masks()])
        result = native.step(actions)
        assert data_equivalence(result, stock.step(actions), exact=True)
        if mode is AutoresetMode.DISABLED and (ended := result[2] | result[3]).any():
            ours, theirs = (envs.reset(options={"reset_mask": ended})[0] for envs in (native, stock))
            assert (ours == theirs).all()


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_observations_fit_their_space_and_show_hidden_cards_only_when_those_are_open(game, encoding):
    for seed, options in enumerate(all_rules(game)):
        env, one, other = (gym.make(game.env_id, encoding=encoding, **options) for _ in range(3))
        rng, telling = np.random.default_rng(seed), 0
        for observation, _ in walk(env, seed, steps_for(game) // 2):
            assert observation in env.observation_space
            position = env.unwrapped.position()
            unknown = unknown_cards(game, position, options)
            reordered = renamed(position, dict(zip(unknown, rng.permutation(unknown).tolist(), strict=True)))
            first, info = one.reset(options={"position": position})
            second, other_info = other.reset(options={"position": reordered})
            assert (other_info["action_mask"] == info["action_mask"]).all()
            telling += (differs := (first != second).any())
            assert differs == (reordered != position) or game.hides_cards(options) or encoding == "features"
        assert bool(telling) == bool(options.get(game.open_option))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_swapping_two_unknown_cards_changes_no_observation_or_mask_until_one_turns_up(game, encoding):
    rules, compared = [options for options in all_rules(game) if game.hides_cards(options)], 0
    for seed, options in enumerate(rules):
        rng, source = np.random.default_rng(seed), gym.make(game.env_id, encoding="cards", **options)
        for step, _ in enumerate(walk(source, seed, steps_for(game))):
            if step % 8:
                continue
            position = source.unwrapped.position()
            swapped, pair = swap_two_unknown_cards(game, position, options, rng)
            one, other = (
                gym.make(game.env_id, encoding=encoding, mask_repeats=step % 16 == 0, **options) for _ in range(2)
            )
            first, second = one.reset(options={"position": position}), other.reset(options={"position": swapped})
            for _ in range(12):
                if not pair or not pair <= set(unknown_cards(game, one.unwrapped.position(), options)):
                    break
                assert data_equivalence(first, second, exact=True)
                action, compared = random_action(rng, first[-1]["action_mask"]), compared + 1
                first, second = one.step(action), other.step(action)
    assert compared >= 5 * len(rules)


def test_swapping_two_unknown_cards_changes_no_picture_or_text(game):
    for seed, options in enumerate(all_rules(game)):
        rng, source = np.random.default_rng(seed), gym.make(game.env_id, encoding="cards", **options)
        modes = ["ansi", "rgb_array"] if options in some_rules(game) else ["ansi"]
        texts = [TextPlay(gym.make(game.env_id, encoding="cards", render_mode=mode, **options)) for mode in modes]
        for step, _ in enumerate(walk(source, seed, 25) if game.hides_cards(options) else ()):
            if step % 8 == 0:
                position = source.unwrapped.position()
                swapped, _ = swap_two_unknown_cards(game, position, options, rng)
                for env in texts:
                    views = [(env.reset(options={"position": each})[0], env.render()) for each in (position, swapped)]
                    assert data_equivalence(*views, exact=True)


@given(seed=seeds, data=st.data())
def test_no_loop_earns_reward(game, seed, data):
    env = gym.make(game.env_id, reward="progress", **data.draw(st.sampled_from(all_rules(game))))
    rng, (_, info), total, earned_at = np.random.default_rng(seed), env.reset(seed=seed), 0.0, {}
    for _ in range(120):
        assert earned_at.setdefault(str(env.unwrapped.position()), total) == pytest.approx(total, abs=1e-9)
        _, reward, terminated, _, info = env.step(random_action(rng, info["action_mask"]))
        total += reward
        if terminated:
            assert env.step(0)[1] == 0
            break


@given(seed=seeds, data=st.data())
def test_mask_repeats_forbids_exactly_the_moves_to_seen_positions(game, seed, data):
    def identity(position):
        """Where cards only move about, the order of piles and cells is ignored. Passes count if they are limited."""
        if "stock" not in position:
            return str(
                {key: sorted(part, key=str) if isinstance(part, list) else part for key, part in position.items()}
            )
        return str(position if options.get("passes") else position | {"pass": None})

    options, seen = data.draw(st.sampled_from(all_rules(game))), set()
    env, free = gym.make(game.env_id, mask_repeats=True, **options), gym.make(game.env_id, **options)
    never_masked = ["deal"] if "pass" in game.tallies else []  # the stalemate rule ends those loops
    for step, (_, info) in enumerate(walk(env, seed, 80)):
        position, fresh = env.unwrapped.position(), []
        assert identity(position) not in seen or never_masked
        seen.add(identity(position))
        for action in (
            np.flatnonzero(free.reset(options={"position": position})[1]["action_mask"]) if step % 8 == 7 else ()
        ):
            free.reset(options={"position": position})
            free.step(action)
            fresh += [action] * (
                identity(free.unwrapped.position()) not in seen or game.action_name(action) in never_masked
            )
        assert step % 8 != 7 or np.flatnonzero(info["action_mask"]).tolist() == fresh


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_with_the_same_game(game, clone):
    env, rng = gym.make(game.env_id, mask_repeats=True), np.random.default_rng(0)
    list(walk(env, 3, 5))
    twin = clone(env)
    for _ in range(20):
        action = random_action(rng, env.unwrapped.action_masks())
        assert data_equivalence(env.step(action), twin.step(action), exact=True)
    assert data_equivalence(env.reset(), twin.reset(), exact=True)


def test_resampling_reorders_only_hidden_cards_and_forgets_their_order(game):
    for seed, options in enumerate(all_rules(game)):
        env, twin = (gym.make(game.env_id, encoding="cards", **options).unwrapped for _ in range(2))
        list(walk(env, seed, 4))
        before, hides = env.position(), game.hides_cards(options)
        unknown = unknown_cards(game, before, options) if hides else []
        twin.reset(options={"position": renamed(before, dict(zip(unknown, reversed(unknown), strict=True)))})
        env.resample_hidden(5), twin.resample_hidden(5)
        after, blank = env.position(), dict.fromkeys(unknown)
        assert (after != before) == hides and twin.position() == after
        assert renamed(after, blank) == renamed(before, blank) and sorted(cards_in(after)) == sorted(cards_in(before))


def test_every_action_has_its_own_name(game):
    env = gym.make(game.env_id).unwrapped
    assert [env.parse_action(env.action_name(action).upper()) for action in range(game.n_actions)] == [
        *range(game.n_actions)
    ]
