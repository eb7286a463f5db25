"""Stock Stable-Baselines3 on our envs, and its models in our evaluation."""

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

from helpers import GAMES, name_of, random_action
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
    with pytest.raises(InputError, match="does not fit any encoding of Golf"):
        load_policy(spec, game="golf")


@pytest.mark.parametrize("game", GAMES, ids=name_of)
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
