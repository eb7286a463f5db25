"""Masked PPO, the same for every view and every network: play a rollout, then learn from it in minibatches."""

import math
from pathlib import Path

import numpy as np
import torch
from stable_baselines3.common.utils import set_random_seed

from solitaire_agents.policies.history import History
from solitaire_agents.policies.neural.networks import build_network, load_weights, weights_of
from solitaire_agents.policies.neural.scoring import network_policy, torch_threads
from solitaire_agents.policies.policy import Policy
from solitaire_agents.training.learner import Tensors
from solitaire_agents.training.ppo.choices import entropy_of, log_probs_of
from solitaire_agents.training.ppo.exporting import write_model
from solitaire_agents.training.ppo.optimizers import Optimizers
from solitaire_agents.training.ppo.rollouts import Rollout, TrainingGames
from solitaire_agents.training.settings.ppo import PpoRecipe
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game
from solitaire_envs.jit.chance import stream_of
from solitaire_envs.jit.compiling import Array

_MOST_GRADIENT = 0.5  # its norm, as in SB3
_FEWEST_MOVES = 2  # advantages are normalised, which leaves nothing of a single one
_CURSORS = "cursor"  # their name in a checkpoint


class PpoLearner:
    def __init__(self, recipe: PpoRecipe) -> None:
        if recipe.n_envs * recipe.n_steps < _FEWEST_MOVES:
            raise InputError(f"n_envs × n_steps must be at least {_FEWEST_MOVES}.")
        self.recipe = recipe
        self.device = _usable_device(recipe.device)
        self.games = TrainingGames(recipe, self.device)
        self._begin(recipe.seed)
        self.network = build_network(**recipe.architecture()).to(self.device)
        self.optimizers = Optimizers(self.network, recipe.optimizer)

    def _begin(self, seed: int, cursors: Array | None = None) -> None:
        set_random_seed(seed)  # for the first weights, and for a network that draws, as dropout does
        self.rng = torch.Generator(self.device).manual_seed(seed)
        self.games.begin(seed, cursors)

    def advance(self, done: int) -> tuple[int, dict[str, float]]:
        recipe = self.recipe
        share_left = 1 - done / recipe.steps
        rate = recipe.learning_rate * share_left
        self.optimizers.set_rate(rate)
        moves_left = max(recipe.steps - done, _FEWEST_MOVES)
        n_steps = min(recipe.n_steps, math.ceil(moves_left / recipe.n_envs))
        with torch_threads(recipe.threads):
            with self._precision():
                rollout = self.games.play(self.network.eval(), n_steps, self.rng)
            losses = self._learn(rollout, recipe.ent_coef * share_left)
        return len(rollout.actions), {**self.games.metrics(), "learning_rate": rate, **losses}

    def _precision(self) -> torch.autocast:
        return torch.autocast(torch.device(self.device).type, torch.bfloat16, self.recipe.precision == "bfloat16")

    def _learn(self, rollout: Rollout, ent_coef: float) -> dict[str, float]:
        self.network.train()
        moves = len(rollout.actions)
        losses = []
        for _ in range(self.recipe.n_epochs):
            order = torch.randperm(moves, generator=self.rng, device=self.device)
            for chosen in order.split(self.recipe.minibatch_size(moves)):
                losses.append(self._update(rollout.select(chosen), ent_coef))
        means = {name: float(np.mean([each[name] for each in losses])) for name in losses[0]}
        return means | {"explained_variance": _explained_variance(rollout)}

    def _update(self, minibatch: Rollout, ent_coef: float) -> dict[str, float]:
        """One gradient step."""
        recipe = self.recipe
        with self._precision():
            logits, values = self.network.assess(minibatch.observations)
        log_probs = log_probs_of(logits.float(), minibatch.masks)
        log_ratio = log_probs.gather(1, minibatch.actions)[:, 0] - minibatch.log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - recipe.clip_range, 1 + recipe.clip_range)
        advantages = minibatch.advantages
        advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)

        policy_loss = -torch.minimum(ratio * advantages, clipped * advantages).mean()
        value_loss = (values[:, 0] - minibatch.returns).square().mean()
        entropy_loss = -entropy_of(log_probs).mean()
        self.network.zero_grad()
        (policy_loss + recipe.vf_coef * value_loss + ent_coef * entropy_loss).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MOST_GRADIENT, foreach=True)
        self.optimizers.step()
        approx_kl = (ratio - 1 - log_ratio).mean()
        return {"value_loss": value_loss.item(), "entropy_loss": entropy_loss.item(), "approx_kl": approx_kl.item()}

    def policy(self, game: Game) -> Policy:
        return network_policy(self.network.eval(), self.recipe.encoding, self.recipe.mask_repeats)

    def weights(self) -> Tensors:
        return weights_of(self.network)

    def extras(self) -> Tensors:
        return self.optimizers.moments() | {_CURSORS: self.games.cursors()}

    def resume(self, weights: Tensors, extras: Tensors, steps: int) -> None:
        load_weights(self.network, weights)
        self.optimizers.restore({key: moment for key, moment in extras.items() if key != _CURSORS})
        if steps:  # a new seed, so that the run does not meet its first deals again
            self._begin(stream_of(self.recipe.seed, f"resumed at {steps}") % 2**32, extras[_CURSORS])

    def export(self, weights: Tensors, history: History, folder: Path) -> None:
        write_model(folder / "model.zip", self.recipe, weights, history)


def _explained_variance(rollout: Rollout) -> float:
    """0 if the returns did not vary, as when no game was won."""
    variance = rollout.returns.var(correction=0).item()
    return 1 - rollout.advantages.var(correction=0).item() / variance if variance else 0.0


def _usable_device(name: str) -> str:
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"The device {name!r} cannot be used: {str(error).splitlines()[0]}") from error
    return name
