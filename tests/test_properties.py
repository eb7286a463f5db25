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

from helpers import DECK, ENCODINGS, GAMES, all_rules, name_of, random_action

pytestmark = [pytest.mark.parametrize("game", GAMES, ids=name_of), pytest.mark.filterwarnings("ignore:An illegal")]
seeds = st.integers(0, 2**32 - 1)


def walk(env, seed, steps=60):
    """Yield (observation, info) before each of some random legal moves, until the game is over."""
    rng, (observation, info), over = np.random.default_rng(seed), env.reset(seed=seed), False
    for _ in range(steps):
        yield observation, info
        observation, _, over, _, info = env.step(random_action(rng, info["action_mask"]))
        if over:
            return


def cards_in(position):
    return [word for word in json.dumps(position).split('"') if word in DECK]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.filterwarnings("ignore::UserWarning:stable_baselines3")
def test_both_env_checkers_pass(game, encoding):
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    check_env(gym.make(game.env_id, encoding=encoding).unwrapped, skip_render_check=True)
    sb3_check_env(gym.make(game.env_id, encoding=encoding))


def test_cards_are_conserved_and_positions_round_trip(game):
    for seed, options in enumerate(all_rules(game)):
        env, twin = gym.make(game.env_id, **options), gym.make(game.env_id, **options)
        for observation, info in walk(env, seed):
            position = env.unwrapped.position()
            cards, on_waste = cards_in(position), len(position.get("waste", ()))
            assert len(set(cards)) == len(cards)
            if on_waste:  # cleared cards stay in sight there
                assert len(cards) == 52 and info["cards_cleared"] == 35 - len(cards_in(position["tableau"]))
            else:
                assert len(cards) + info["cards_cleared"] == 52
            again, twin_info = twin.reset(options={"position": position})
            assert twin.unwrapped.position() == position and twin_info["deal"] == -1
            assert (again == observation).all() and (twin_info["action_mask"] == info["action_mask"]).all()


def test_exactly_the_moves_in_the_mask_change_the_position(game):
    for seed, options in enumerate(all_rules(game)):
        env, everything = gym.make(game.env_id, **options), np.arange(game.n_actions)
        trials = gym.make_vec(game.env_id, game.n_actions, encoding="cards", **options)
        for _, info in walk(env, seed):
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
def test_observations_fit_their_space_and_show_the_stock_only_when_it_is_open(game, encoding):
    for seed, options in enumerate(all_rules(game)):
        env, twin = (gym.make(game.env_id, encoding=encoding, **options) for _ in range(2))
        for observation, info in walk(env, seed, 30):
            assert observation in env.observation_space
            position = env.unwrapped.position()
            if len(stock := position.get("stock", ())) > 4:
                reordered = position | {"stock": np.random.default_rng(seed).permutation(stock).tolist()}
                other, other_info = twin.reset(options={"position": reordered})
                assert (other_info["action_mask"] == info["action_mask"]).all()
                assert (other == observation).all() != (options["open_stock"] and reordered != position)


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
        return str(position | {"tableau": sorted(position["tableau"])} if "foundations" in position else position)

    options, seen = data.draw(st.sampled_from(all_rules(game))), set()
    env, free = gym.make(game.env_id, mask_repeats=True, **options), gym.make(game.env_id, **options)
    for step, (_, info) in enumerate(walk(env, seed, 80)):
        position, fresh = env.unwrapped.position(), []
        assert identity(position) not in seen
        seen.add(identity(position))
        for action in (
            np.flatnonzero(free.reset(options={"position": position})[1]["action_mask"]) if step % 8 == 7 else ()
        ):
            free.reset(options={"position": position})
            free.step(action)
            fresh += [action] * (identity(free.unwrapped.position()) not in seen)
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
    env = gym.make(game.env_id).unwrapped
    env.reset(seed=1)
    before = env.position()
    env.resample_hidden(5)
    after = env.position()
    assert (after != before) == ("stock" in before)
    assert all(
        sorted(after[key]) == sorted(value) if key == "stock" else after[key] == value for key, value in before.items()
    )
    env.resample_hidden(5)
    assert env.position() == after


def test_every_action_has_its_own_name(game):
    env = gym.make(game.env_id).unwrapped
    assert [env.parse_action(env.action_name(action).upper()) for action in range(game.n_actions)] == [
        *range(game.n_actions)
    ]
