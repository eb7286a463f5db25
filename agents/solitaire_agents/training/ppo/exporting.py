"""A run's weights as a model that stock `MaskablePPO` loads, plays and trains on."""

from pathlib import Path

import torch
from sb3_contrib import MaskablePPO

from solitaire_agents.policies.history import History
from solitaire_agents.policies.neural.networks import load_weights
from solitaire_agents.training.learner import Tensors
from solitaire_agents.training.ppo.policies import ActorCritic
from solitaire_agents.training.settings.ppo import PpoRecipe
from solitaire_agents.training.vec_env import SolitaireVecEnv
from solitaire_envs.core.files import atomically

_SB3_SETTINGS = {"learning_rate", "n_steps", "n_epochs", "gamma", "gae_lambda", "clip_range", "ent_coef", "vf_coef"}


def write_model(path: Path, recipe: PpoRecipe, weights: Tensors, history: History) -> None:
    games = recipe.games()
    envs = SolitaireVecEnv(games if games[1:] else games[0], recipe.n_envs, **recipe.view(), **recipe.options)
    with torch.random.fork_rng(devices=[]):  # saving must not disturb the run's random numbers
        model = MaskablePPO(
            ActorCritic,
            envs,
            policy_kwargs={"architecture": recipe.architecture()},
            batch_size=recipe.minibatch_size(recipe.n_envs * recipe.n_steps),
            device="cpu",
            **recipe.model_dump(include=_SB3_SETTINGS),
        )
    model.seed = recipe.seed  # as an argument it would reseed them too
    vars(model)["solitaire_history"] = history.stored()
    load_weights(model.policy.get_submodule("network"), weights)
    with atomically(path) as draft:
        model.save(draft)
