"""Stock Stable-Baselines3 on our envs, and its models in our evaluation."""

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

from helpers import each_game, random_action
from solitaire_agents import evaluate, load_policy, make_sb3_vec_env
from solitaire_envs import InputError

pytestmark = pytest.mark.filterwarnings("ignore:An illegal")


@pytest.mark.parametrize("env_id", ["solitaire_envs:AcesUp-v0", "solitaire_envs:LuckyPiles-v0"])
def test_stock_maskable_ppo_trains_without_an_illegal_move(env_id):
    options = {"on_illegal": "raise", "max_episode_steps": 40}
    for env in gym.make(env_id, **options), make_vec_env(env_id, 2, env_kwargs=options, vec_env_cls=SubprocVecEnv):
        model = MaskablePPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0).learn(128)
        env.close()
        assert len(model.ep_success_buffer) >= 2


@pytest.mark.parametrize(("algorithm", "encoding"), [(PPO, "features"), (DQN, "cards"), (MaskablePPO, "planes")])
def test_saved_models_play_with_their_encoding_inferred(tmp_path, algorithm, encoding):
    settings = {"buffer_size": 500} if algorithm is DQN else {"n_steps": 256, "n_epochs": 1}
    model = algorithm("MlpPolicy", gym.make("AcesUp-v0", encoding=encoding), seed=0, **settings).learn(256)
    assert model.ep_info_buffer  # episodes end even when masks are ignored
    model.save(tmp_path / "model.zip")
    spec = f"sb3:{tmp_path}/model.zip"
    result = evaluate("aces_up", [model, spec], "test:20")
    live, saved, _ = result.outcomes.values()
    assert (live == saved).all() and result.to_dict()["results"][1]["settings"]["encoding"] == encoding
    with pytest.raises(InputError, match=f"does not fit the encoding '{encoding}' of Golf"):
        load_policy(spec, game="golf")


@each_game()
def test_the_native_vec_env_agrees_with_the_stock_one(game):
    options, rng = {"reward": "progress", "max_episode_steps": 35}, np.random.default_rng(0)
    native = make_sb3_vec_env(game.name, 1, deals="test:9", **options)
    stock = make_vec_env(game.env_id, 1, env_kwargs=options | {"deals": "test:9"})
    assert (native.reset() == stock.reset()).all() and native.has_attr("action_masks") and not native.has_attr("other")
    for _ in range(120):
        masks = get_action_masks(native)
        assert (masks == get_action_masks(stock)).all()
        actions = np.array([random_action(rng, masks[0])])
        (*ours, (info,)), (*theirs, (expected,)) = native.step(actions), stock.step(actions)
        assert all(np.array_equal(a, b) for a, b in zip(ours, theirs, strict=True)) and info.keys() == expected.keys()
        assert all(np.array_equal(info[key], expected[key]) for key in info.keys() - {"episode"})
        for key in "rl" if "episode" in info else "":
            assert info["episode"][key] == pytest.approx(expected["episode"][key], abs=1e-5)
        (ours,), (theirs,) = native.reset_infos, stock.reset_infos
        assert all(np.array_equal(ours[key], theirs[key]) for key in theirs)


def deals_at_reset(envs):
    envs.reset()
    return [info["deal"] for info in envs.reset_infos]


def test_deals_and_positions_change_for_the_envs_that_are_named():
    envs, position = (
        make_sb3_vec_env("golf", 4, deals="1-8"),
        {"tableau": [["2C"]] + [[]] * 6, "stock": [], "waste": ["AC"]},
    )
    assert deals_at_reset(envs) == [1, 2, 3, 4]
    envs.set_attr("deals", "20-23", indices=[1, 3])
    assert deals_at_reset(envs) == [5, 20, 7, 21] and envs.get_attr("deals") == ["1-8", "20-23"] * 2
    envs.env_method("set_positions", [position], indices=0)
    envs.env_method("set_deals", deals=[40], indices=-2)
    assert deals_at_reset(envs) == [-1, 22, 40, 23] and envs.env_method("position", indices=0) == [position]
    envs.env_method("set_deals", "50-59")
    assert deals_at_reset(envs) == [50, 51, 52, 53] and envs.get_attr("positions") == [None] * 4
    assert np.array_equal([method() for method in envs.get_attr("action_masks")], get_action_masks(envs))


def test_other_attributes_are_kept_for_each_env_or_refused():
    envs = make_sb3_vec_env("golf", 3)
    envs.set_attr("level", 0)
    envs.set_attr("level", 2, indices=1)
    assert envs.get_attr("level") == [0, 2, 0] and envs.get_attr("level", [1]) == [2]
    for name in "wrap", "reward", "render_mode", "num_envs":
        with pytest.raises(InputError, match="fixed when the envs are made"):
            envs.set_attr(name, 1)
    with pytest.raises(IndexError):
        envs.set_attr("deals", "1-9", indices=3)


def test_render_modes_work_or_are_refused():
    envs, single = make_sb3_vec_env("golf", 2, render_mode="ansi", deals=[7]), gym.make("Golf-v0", render_mode="ansi")
    envs.reset(), single.reset(options={"deal": 7})
    assert envs.env_method("render") == [single.render()] * 2 and envs.render().count(single.render()) == 2
    pictures = make_sb3_vec_env("golf", 2, render_mode="rgb_array")
    pictures.reset()
    assert pictures.render().size == 2 * pictures.get_images()[0].size
    with pytest.raises(InputError, match="Choose from: ansi, rgb_array"):
        make_sb3_vec_env("golf", 2, render_mode="rgb")


def test_no_cap_means_the_games_own():
    envs = make_sb3_vec_env("aces_up", 1, seed=0, max_episode_steps=None)
    envs.reset()
    assert [step for step in range(200) if envs.step(np.array([0]))[2][0]] == [199]
