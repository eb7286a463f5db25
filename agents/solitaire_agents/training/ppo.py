"""MaskablePPO with our networks."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.utils import ConstantSchedule
from torch import Tensor, nn

from solitaire_agents.policies.neural.networks import as_array, build_network, weights_of
from solitaire_agents.policies.neural.scoring import NeuralPolicy, torch_threads
from solitaire_agents.training.learner import Tensors
from solitaire_agents.training.settings.ppo import PpoRecipe
from solitaire_agents.training.vec_env import SolitaireVecEnv
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.files import atomically
from solitaire_envs.core.game import MENU
from solitaire_envs.jit.chance import stream_of
from solitaire_envs.menu.building.rules import ENCODING as MENU_ENCODING
from solitaire_envs.registry import stored_form

_RECENT_EPISODES = 1000
_ILLEGAL = -1e9  # finite, so that an illegal action adds 0 to the entropy and not NaN
LOSSES = ("value_loss", "entropy_loss", "approx_kl", "explained_variance")
_SB3_SETTINGS = {
    "learning_rate",
    "n_steps",
    "n_epochs",
    "gamma",
    "gae_lambda",
    "clip_range",
    "ent_coef",
    "vf_coef",
    "seed",
}


class ActorCritic(MaskableActorCriticPolicy):
    """SB3's view of a network. Users' `model.zip` files name this class, so it must stay here.

    It computes one masked `log_softmax`, which is faster than SB3's distribution and cannot fail torch's
    check that probabilities sum to one.
    """

    def __init__(self, *args: Any, architecture: dict[str, Any], **kwargs: Any) -> None:
        self.architecture = architecture
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = build_network(**self.architecture)
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"architecture": self.architecture}

    def _assess(self, obs: Any, action_masks: Any) -> tuple[Tensor, Tensor]:
        logits, values = self.network(obs.float())
        if action_masks is not None:
            masks = torch.as_tensor(action_masks, device=logits.device).reshape(logits.shape)
            logits = logits.masked_fill(masks == 0, _ILLEGAL)
        return logits.log_softmax(1), values

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._assess(obs, action_masks)
        actions = log_probs.argmax(1, keepdim=True) if deterministic else draw_actions(log_probs)
        return actions[:, 0], values, log_probs.gather(1, actions)[:, 0]

    def evaluate_actions(self, obs: Tensor, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._assess(obs, action_masks)
        entropy = -(log_probs.softmax(1) * log_probs).sum(1)
        return values, log_probs.gather(1, actions.long()[:, None])[:, 0], entropy

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        return self.action_dist.proba_distribution(self._assess(obs, action_masks)[0])

    def predict_values(self, obs: Any) -> Tensor:
        return self.network(obs.float())[1]


class MenuPolicy(ActorCritic):
    """A policy for `MaskablePPO` on `encoding="menu"`, in any game. It applies the same layers to every row.

    `policy_kwargs` may set `width`, the units of each layer, and `depth`, the layers after the first.
    """

    def __init__(self, observation_space: Any, *args: Any, width: int = 64, depth: int = 1, **kwargs: Any) -> None:
        if observation_space.shape != MENU_ENCODING.shape:
            raise InputError(f"MenuPolicy needs encoding='menu', not observations of shape {observation_space.shape}.")
        architecture = {"game": None, "encoding": MENU, "width": width, "depth": depth}
        super().__init__(observation_space, *args, **{"architecture": architecture} | kwargs)


def draw_actions(log_probs: Tensor, rng: torch.Generator | None = None) -> Tensor:
    """Shape (games, 1). It takes one draw for each game, where torch.multinomial takes one for each action."""
    shares = log_probs.softmax(1).cumsum(1)
    if shares[:, -1].isnan().any():
        raise FloatingPointError("the network's scores hold NaN or infinity")
    draws = 1 - torch.rand(len(shares), 1, generator=rng, device=shares.device)
    return torch.searchsorted(shares, draws * shares[:, -1:])


class Episodes:
    """The last training games that ended."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, float, float]] = deque(maxlen=_RECENT_EPISODES)

    def add(self, won: Iterable[Any], returns: Iterable[Any], lengths: Iterable[Any]) -> None:
        self._recent.extend(zip(map(float, won), map(float, returns), map(float, lengths), strict=True))

    def metrics(self) -> dict[str, float]:
        means = np.mean(self._recent or [(0, 0, 0)], axis=0).tolist()
        return dict(zip(("training_win_rate", "training_return", "training_length"), means, strict=True))


class PpoLearner:
    def __init__(self, recipe: PpoRecipe) -> None:
        self.recipe = recipe
        games = recipe.drawn_games()
        keywords = recipe.view() | recipe.env_options()
        self.envs = SolitaireVecEnv(games if games[1:] else games[0], recipe.n_envs, **keywords)
        check_memory(recipe, math.prod(self.envs.batch.encoding.shape) + self.envs.batch.n_actions)
        architecture = {key: getattr(recipe, key) for key in ("encoding", "width", "depth", "network")}
        self.model = MaskablePPO(
            ActorCritic,
            self.envs,
            policy_kwargs={"architecture": {"game": stored_form(games[0]), **architecture}},
            device=usable_device(recipe.device),
            stats_window_size=_RECENT_EPISODES,
            batch_size=_batch_size(recipe),
            **recipe.model_dump(include=_SB3_SETTINGS),
        )
        self.model.set_logger(Logger(None, []))
        self.network: nn.Module = self.model.policy.network  # type: ignore[assignment]

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        model = self.model
        steps = self.recipe.n_envs * self.recipe.n_steps
        rate = self.recipe.learning_rate * (1 - progress)
        model.lr_schedule = ConstantSchedule(rate)
        with torch_threads(self.recipe.threads):
            model.learn(steps, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]
        losses = {name: float(model.logger.name_to_value[f"train/{name}"]) for name in LOSSES}
        if math.isnan(losses["explained_variance"]):  # the returns did not vary, as when no game was won
            losses["explained_variance"] = 0.0
        ended: Sequence[dict[str, float]] = model.ep_info_buffer or []
        episodes = Episodes()
        episodes.add(model.ep_success_buffer or [], (each["r"] for each in ended), (each["l"] for each in ended))
        return steps, {**episodes.metrics(), "learning_rate": rate, **losses}

    def policy(self) -> NeuralPolicy:
        return NeuralPolicy(self.network.eval(), self.recipe.encoding, self.envs.batch.mask_repeats)

    def weights(self) -> Tensors:
        return weights_of(self.network)

    def extras(self) -> Tensors:
        return moments_of(self.model.policy.optimizer) | {"cursor": self.envs.batch.episodes["cursor"].copy()}

    def resume(self, weights: Tensors, extras: Tensors, steps: int) -> None:
        load_weights(self.network, weights)
        load_moments(self.model.policy.optimizer, extras)
        self.model.num_timesteps = steps
        self.model.set_random_seed(seed_on_resuming(self.recipe, steps))
        self.envs.reset()  # takes up the new seed, which also rewinds a list of deals
        self.envs.batch.episodes["cursor"] = extras["cursor"]

    def export(self, weights: Tensors, folder: Path) -> None:
        current = self.weights()
        load_weights(self.network, weights)
        with atomically(folder / "model.zip") as draft:
            self.model.save(draft, exclude=["_last_obs", "_last_episode_starts"])
        load_weights(self.network, current)


def load_weights(network: nn.Module, weights: Tensors) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def moments_of(optimizer: torch.optim.Optimizer) -> Tensors:
    moments = optimizer.state_dict()["state"]
    return {f"{index}.{name}": as_array(value) for index in moments for name, value in moments[index].items()}


def load_moments(optimizer: torch.optim.Optimizer, extras: Tensors) -> None:
    state = optimizer.state_dict()
    for key in extras.keys() - {"cursor"}:
        index, name = key.split(".")
        state["state"].setdefault(int(index), {})[name] = torch.tensor(extras[key])
    optimizer.load_state_dict(state)


def seed_on_resuming(recipe: PpoRecipe, steps: int) -> int:
    """A new one, so that the run does not meet its first deals again."""
    return stream_of(recipe.seed, f"resumed at {steps}") % 2**32


def _batch_size(recipe: PpoRecipe) -> int:
    """MaskablePPO divides a minibatch's advantages by their deviation, which is NaN for a minibatch of one."""
    moves, size = recipe.n_envs * recipe.n_steps, recipe.batch_size
    if moves == 1:
        raise InputError("n_envs × n_steps must be at least 2.")
    while moves % size == 1:
        size += 1
    return size


def check_memory(recipe: PpoRecipe, numbers: int) -> None:
    """For so many numbers a step. The system would grant the rollout buffer, and kill us once it fills."""
    needed = 8 * recipe.n_envs * recipe.n_steps * numbers  # it is copied once
    total = psutil.virtual_memory().total
    if needed > total:
        raise InputError(
            f"A rollout of n_envs × n_steps = {recipe.n_envs * recipe.n_steps:,} moves needs {needed / 2**30:,.0f} GiB "
            f"of memory, and this machine has {total / 2**30:,.0f}."
        )


def usable_device(name: str) -> str:
    """SB3 would fall back to the CPU without a word."""
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"The device {name!r} cannot be used: {str(error).splitlines()[0]}") from error
    return name
