"""`MenuPolicy` as a policy of Stable-Baselines3: its keywords, its algorithms and its files."""

import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from torch import nn

from helpers import ROOT
from solitaire_agents import MenuPolicy, evaluate, load_policy, make_sb3_vec_env
from solitaire_envs import InputError


def menus(game="freecell", n_envs=4):
    return make_sb3_vec_env(game, n_envs, seed=0, encoding="menu", reward="progress", on_illegal="raise")


def model_with(**policy_kwargs):
    return MaskablePPO(MenuPolicy, menus(), n_steps=8, batch_size=16, n_epochs=1, seed=0, policy_kwargs=policy_kwargs)


def kinds_of_layers(model):
    return {type(layer) for layer in model.policy.network.modules()}


def test_it_obeys_the_keywords_of_sb3_and_keeps_them_in_its_files(tmp_path):
    optimizer = {"optimizer_class": torch.optim.SGD, "optimizer_kwargs": {"momentum": 0.7}}
    model = model_with(net_arch=[24, 12, 6], activation_fn=nn.Tanh, **optimizer).learn(32)
    model.save(tmp_path / "model.zip")
    model.policy.save(tmp_path / "policy.pth")
    observations = torch.as_tensor(menus().reset())
    values = model.policy.predict_values(observations)
    for each in model, MaskablePPO.load(tmp_path / "model.zip"):
        assert [layer.weight.shape for layer in each.policy.network.body[1::2]] == [(12, 24), (6, 12)]
        assert nn.Tanh in kinds_of_layers(each) and nn.ReLU not in kinds_of_layers(each)
        assert type(each.policy.optimizer) is torch.optim.SGD and each.policy.optimizer.defaults["momentum"] == 0.7
    assert torch.equal(MenuPolicy.load(tmp_path / "policy.pth").predict_values(observations), values)
    assert torch.equal(load_policy(f"sb3:{tmp_path}/model.zip").scorer.module.predict_values(observations), values)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"net_arch": {"pi": [8], "vf": [8]}}, "one list of their units"),
        ({"net_arch": []}, "one list of their units"),
        ({"net_arch": [8, 0]}, "A layer of net_arch"),
        ({"net_arch": [10**6]}, "too large"),
        ({"net_arch": [8], "depth": 2}, "either net_arch, or width and depth"),
        ({"activation_fn": nn.Tanh()}, "a class such as"),
        ({"activation_fn": "tanh"}, "a class such as"),
        ({"ortho_init": True}, "Unknown keyword of MenuPolicy 'ortho_init'"),
        ({"features_extractor_class": nn.Flatten}, "Choose from: width, depth, net_arch"),
    ],
)
def test_it_refuses_what_it_cannot_obey(keywords, cause):
    with pytest.raises(InputError, match=cause):
        model_with(**keywords)


def test_it_refuses_another_encoding():
    with pytest.raises(InputError, match="encoding='menu'"):
        MaskablePPO(MenuPolicy, make_sb3_vec_env("golf", 1))


def test_a_zip_of_release_0_2_0_opens_as_it_was_trained_though_it_holds_ignored_keywords():
    model = MaskablePPO.load(ROOT / "tests/released/4678339/ignored_keywords.zip")
    assert model.policy_kwargs["activation_fn"] is nn.Tanh and model.policy_kwargs["net_arch"] == [256]
    assert nn.Tanh not in kinds_of_layers(model) and type(model.policy.optimizer) is torch.optim.Adam
    assert model.policy.network.embed_row.out_features == 4


@pytest.mark.parametrize(("algorithm", "optimizer"), [(PPO, torch.optim.Adam), (A2C, torch.optim.RMSprop)])
def test_algorithms_without_masks_train_it_with_no_illegal_move(tmp_path, algorithm, optimizer):
    model = algorithm(MenuPolicy, menus(), n_steps=16, seed=0)
    before = model.policy.parameters_to_vector()
    model.learn(256).save(tmp_path / "model.zip")
    assert type(model.policy.optimizer) is optimizer and (model.policy.parameters_to_vector() != before).any()
    outcomes = evaluate("freecell", {"live": model, "saved": f"sb3:{tmp_path}/model.zip"}, "1-3").outcomes
    assert (outcomes["live"] == outcomes["saved"]).all()


@pytest.mark.parametrize(
    ("algorithm", "settings"), [(DQN, {"buffer_size": 8}), (QRDQN, {"buffer_size": 8}), (RecurrentPPO, {})]
)
def test_other_algorithms_are_told_what_to_use(algorithm, settings):
    with pytest.raises(InputError, match=r"cannot train MenuPolicy.*Use MaskablePPO, PPO or A2C"):
        algorithm(MenuPolicy, menus(), **settings)


@pytest.mark.filterwarnings("error::torch.jit.TracerWarning", "ignore::DeprecationWarning")
def test_a_trace_of_it_holds_for_other_menus_and_other_numbers_of_them():
    class Greedy(nn.Module):
        def __init__(self):
            super().__init__()
            self.policy = model_with().policy

        def forward(self, observations, masks):
            return self.policy(observations, deterministic=True, action_masks=masks)

    def start_of(envs):
        return torch.as_tensor(envs.reset()), torch.as_tensor(envs.action_masks())

    greedy = Greedy()
    traced = torch.jit.trace(greedy, start_of(menus(n_envs=1)))
    sampling = torch.jit.trace(greedy.policy, start_of(menus(n_envs=1))[0], check_trace=False)
    observations, masks = start_of(menus("klondike", 7))
    for ours, expected in zip(traced(observations, masks), greedy(observations, masks), strict=True):
        assert torch.allclose(ours, expected)
    assert masks[np.arange(7), sampling(observations)[0]].all()
