"""Playing training games, and estimating how good each of their moves was."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np
import psutil
import torch
from torch import Tensor

from solitaire_agents.policies.neural.network import Network
from solitaire_agents.training.ppo.choices import draw_actions, log_probs_of
from solitaire_agents.training.settings.ppo import PpoRecipe
from solitaire_envs.core.errors import InputError
from solitaire_envs.jit.chance import stream_of, substreams
from solitaire_envs.jit.compiling import Array
from solitaire_envs.runtime.batch import Batch, Step
from solitaire_envs.runtime.engine import WON

_RECENT_EPISODES = 1000


class Rollout(NamedTuple):
    """Each field has an entry for each step of each env."""

    observations: Any
    """As the network packs them."""
    masks: Tensor
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    returns: Tensor

    def select(self, chosen: Tensor) -> "Rollout":
        return Rollout(*(field[chosen] for field in self))


class TrainingGames:
    """The envs of a run. A game that reaches the step cap counts as lost, as it does in an evaluation."""

    def __init__(self, recipe: PpoRecipe, device: str) -> None:
        self.recipe = recipe
        self.device = device
        games = recipe.drawn_games()
        keywords = recipe.view() | recipe.env_options()
        self.batch = Batch(games if games[1:] else games[0], recipe.n_envs, capped=True, **keywords)
        _check_memory(recipe, self.batch)
        self._recent: deque[tuple[bool, float, int]] = deque(maxlen=_RECENT_EPISODES)

    def begin(self, seed: int, cursors: Array | None = None) -> None:
        """Start a new game in every env. `cursors` are their places in a list of deals."""
        self.batch.seed(substreams(stream_of(seed), np.arange(len(self.batch))))
        if cursors is not None:
            self.batch.episodes["cursor"] = cursors
        self.batch.start()
        self._shown = self.batch.show()
        self._returns_so_far = np.zeros(len(self.batch))

    def cursors(self) -> Array:
        return self.batch.episodes["cursor"].copy()

    @torch.no_grad()
    def play(self, network: Network, n_steps: int, rng: torch.Generator) -> Rollout:
        """Take `n_steps` steps in every env."""
        observations, masks, actions, log_probs, values, rewards, go_on = [], [], [], [], [], [], []
        for _ in range(n_steps):
            observations.append(network.pack(self._tensor(self._shown.observations)))
            masks.append(self._tensor(self._shown.masks.view(np.bool_)))
            logits, value = network.assess(observations[-1])
            every_log_prob = log_probs_of(logits.float(), masks[-1])
            action = draw_actions(every_log_prob, rng)
            reward, ended = self._step(action[:, 0].cpu().numpy())
            actions.append(action)
            log_probs.append(every_log_prob.gather(1, action)[:, 0])
            values.append(value[:, 0].float())
            rewards.append(self._tensor(reward).float())
            go_on.append(self._tensor(~ended))
        _, last_value = network.assess(network.pack(self._tensor(self._shown.observations)))
        advantages = self._advantages(rewards, [*values, last_value[:, 0].float()], go_on)
        return Rollout(
            network.join(observations),
            torch.cat(masks),
            torch.cat(actions),
            torch.cat(log_probs),
            advantages,
            advantages + torch.cat(values),
        )

    def metrics(self) -> dict[str, float]:
        """Of the last games that ended."""
        means = np.mean(self._recent or [(0, 0, 0)], axis=0).tolist()
        return dict(zip(("training_win_rate", "training_return", "training_length"), means, strict=True))

    def _step(self, actions: Array) -> tuple[Array, Array]:
        """Step every env, and restart those that end. Returns the rewards, and which ended."""
        step = self.batch.step(actions)
        ended = step.terminated | step.truncated
        self._returns_so_far += step.rewards
        self._shown = self._restart(np.flatnonzero(ended), step)
        return step.rewards, ended

    def _restart(self, rows: Array, step: Step) -> Step:
        won = step.flags[WON, rows].tolist()
        returns = self._returns_so_far[rows].tolist()
        lengths = self.batch.episodes["steps"][rows].tolist()
        self._recent.extend(zip(won, returns, lengths, strict=True))
        self._returns_so_far[rows] = 0
        self.batch.start(rows)
        return self.batch.show(rows, into=step)

    def _advantages(self, rewards: list[Tensor], values: list[Tensor], go_on: list[Tensor]) -> Tensor:
        """Generalised advantage estimation. `values` has one more entry, for the step after the last."""
        gamma = self.recipe.gamma
        advantages = [torch.zeros_like(values[0])]
        for step in reversed(range(len(rewards))):
            error = rewards[step] + gamma * values[step + 1] * go_on[step] - values[step]
            advantages.append(error + gamma * self.recipe.gae_lambda * go_on[step] * advantages[-1])
        return torch.cat(advantages[:0:-1])

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self.device)


def _check_memory(recipe: PpoRecipe, batch: Batch) -> None:
    """The system would grant a rollout's memory, and kill us once it fills."""
    moves = recipe.n_envs * recipe.n_steps
    bytes_of_a_move = batch.encoding.space().low.nbytes + batch.n_actions
    needed = 2 * moves * bytes_of_a_move  # joining the steps copies them
    total = psutil.virtual_memory().total
    if needed > total:
        raise InputError(
            f"A rollout of n_envs × n_steps = {moves:,} moves needs {needed / 2**30:,.0f} GiB of memory, "
            f"and this machine has {total / 2**30:,.0f}."
        )
