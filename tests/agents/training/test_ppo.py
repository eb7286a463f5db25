"""A recipe's PPO is one algorithm, whatever the network."""

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from solitaire_agents import train
from solitaire_agents.policies.neural.menu_network import MenuNetwork
from solitaire_agents.training.ppo.learner import PpoLearner
from solitaire_agents.training.recipe import read_recipe

TINY = {"game": "golf", "steps": 512, "n_envs": 16, "n_steps": 16, "checkpoints": 1, "validation_deals": "validation:4"}


class OurMenuNetwork(MenuNetwork):
    """As a user's own network it gets whole observations, where ours gets the rows in use."""

    def __init__(self, observation_space, action_space):
        super().__init__([64, 64])


class Constant(torch.nn.Module):
    """It values every position at 5."""

    def __init__(self, observation_space, action_space):
        super().__init__()
        self.logits = torch.nn.Parameter(torch.zeros(action_space.n))

    def forward(self, observations):
        return self.logits.expand(len(observations), -1), torch.full([len(observations)], 5.0)


def weights_after(settings):
    recipe = read_recipe(TINY, settings)
    learner = PpoLearner(recipe)
    done = 0
    while done < recipe.steps:
        done += learner.advance(done)[0]
    return np.concatenate([array.ravel() for array in learner.weights().values()])


def test_our_network_learns_the_same_weights_when_it_is_given_as_the_users_own():
    settings = {"game": "freecell", "encoding": "menu", "batch_size": 64, "ent_coef": 0.1, "max_episode_steps": 10}
    assert np.array_equal(weights_after(settings), weights_after(settings | {"network": OurMenuNetwork}))


@pytest.mark.parametrize(
    "change",
    [
        {"n_epochs": 3},
        {"gamma": 0.7},
        {"gae_lambda": 0.6},
        {"ent_coef": 0.2},
        {"vf_coef": 0.3},
        {"batch_size": 50},
        {"clip_range": 0.0001},
        {"learning_rate": 0.01},
        {"seed": 1},
    ],
    ids=str,
)
def test_every_setting_changes_what_is_learned(change):
    usual = weights_after({})
    assert np.array_equal(weights_after({}), usual) and not np.array_equal(weights_after(change), usual)


def test_a_game_that_reaches_the_cap_counts_as_lost():
    settings = {"network": Constant, "reward": "win", "max_episode_steps": 1}
    _, metrics = PpoLearner(read_recipe(TINY, settings)).advance(0)
    assert metrics["training_length"] == 1 and metrics["value_loss"] == 5**2


def test_a_run_ends_with_a_shorter_rollout(tmp_path):
    rows = []
    run = train(TINY, tmp_path, steps=300, callbacks=rows.append)
    assert [row["steps"] for row in rows] == [304]
    assert load_file(run / "checkpoint.safetensors")["extras/0.step"] == 4  # two epochs of two rollouts
