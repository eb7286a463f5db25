"""Our networks as policies of Stable-Baselines3. Users' zips name these classes, so they must stay in this module."""

from typing import Any, ClassVar

import gymnasium as gym
import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from solitaire_agents.policies.neural.card_network import CardNetwork
from solitaire_agents.policies.neural.menu_network import OBSERVATION_SHAPE, MenuNetwork
from solitaire_agents.policies.neural.networks import build_network, check_size
from solitaire_agents.training.ppo.choices import draw_actions, entropy_of, log_probs_of
from solitaire_envs.core.errors import InputError, brief, unknown, whole_number
from solitaire_envs.core.game import MENU, RAW
from solitaire_envs.raw.columns import SIZE

ADAM = {"eps": 1e-5, "fused": True}
"""SB3's epsilon, and torch's fastest kernel."""

_KEYWORDS = ("width", "depth", "net_arch", "activation_fn", "optimizer_class", "optimizer_kwargs")
_NEEDED_BY_OTHERS = {"q_net": "DQN", "quantile_net": "QRDQN", "lstm_actor": "RecurrentPPO"}


class ActorCritic(MaskableActorCriticPolicy):
    """SB3's view of a network. `architecture` holds the arguments of `build_network`."""

    def __init__(self, *args: Any, architecture: dict[str, Any], **kwargs: Any) -> None:
        self.architecture = architecture
        if kwargs.get("optimizer_class", torch.optim.Adam) is torch.optim.Adam and not kwargs.get("optimizer_kwargs"):
            kwargs["optimizer_kwargs"] = dict(ADAM)
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = self._build_network()
        keywords = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **keywords)

    def _build_network(self) -> nn.Module:
        return build_network(**self.architecture)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"architecture": self.architecture}

    def _assess(self, obs: Any, action_masks: Any) -> tuple[Tensor, Tensor]:
        logits, values = self.network(obs.float())
        if action_masks is None:
            return logits.log_softmax(1), values
        masks = action_masks if isinstance(action_masks, Tensor) else torch.as_tensor(action_masks)
        return log_probs_of(logits, masks.to(logits.device).reshape_as(logits)), values

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._assess(obs, action_masks)
        actions = log_probs.argmax(1, keepdim=True) if deterministic else draw_actions(log_probs)
        return actions[:, 0], values, log_probs.gather(1, actions)[:, 0]

    def evaluate_actions(self, obs: Tensor, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._assess(obs, action_masks)
        return values, log_probs.gather(1, actions.long()[:, None])[:, 0], entropy_of(log_probs)

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        return self.action_dist.proba_distribution(self._assess(obs, action_masks)[0])

    def predict_values(self, obs: Any) -> Tensor:
        return self.network(obs.float())[1]


class _RowPolicy(ActorCritic):
    """One of our networks for the shared encodings, shaped by `policy_kwargs`."""

    _NAME: ClassVar[str]
    _ENCODING: ClassVar[str]
    _SHAPE: ClassVar[tuple[int, ...]]
    _NETWORK: ClassVar[type[MenuNetwork | CardNetwork]]

    def __init__(
        self, observation_space: gym.Space[Any], action_space: gym.Space[Any], lr_schedule: Schedule, **kwargs: Any
    ) -> None:
        if observation_space.shape != self._SHAPE:
            raise InputError(
                f"{self._NAME} needs encoding='{self._ENCODING}', not observations of shape {observation_space.shape}."
            )
        if kwargs.pop("use_sde", False):  # PPO and A2C always pass it
            raise InputError(f"use_sde is for continuous actions, and {self._NAME} chooses among rows.")
        if "architecture" not in kwargs:  # which `load` passes, beside all of SB3's defaults
            for key in kwargs.keys() - _KEYWORDS:
                raise unknown(f"keyword of {self._NAME}", key, _KEYWORDS)
            layers = {key: kwargs.pop(key) for key in ("width", "depth", "net_arch", "activation_fn") if key in kwargs}
            kwargs["architecture"] = layers
        super().__init__(observation_space, action_space, lr_schedule, **kwargs)

    def _build_network(self) -> nn.Module:
        activation = self.architecture.get("activation_fn")
        if activation is not None and not (callable(activation) and _makes_a_module(activation)):
            raise InputError(f"activation_fn is a class such as torch.nn.Tanh, not {brief(activation)}.")
        return self._NETWORK(_widths_in(self.architecture, self._NAME), activation)

    def __getattr__(self, name: str) -> Any:
        if name in _NEEDED_BY_OTHERS:
            raise InputError(
                f"{_NEEDED_BY_OTHERS[name]} cannot train {self._NAME}, which is an actor and a critic with no memory. "
                "Use MaskablePPO, PPO or A2C."
            )
        return super().__getattr__(name)


class MenuPolicy(_RowPolicy):
    """A policy for `MaskablePPO`, `PPO` or `A2C` on `encoding="menu"`. It applies the same layers to every row.

    It gives no chance to a row that is not in use, so an algorithm that knows no masks makes no illegal move either.
    `policy_kwargs` may hold these, and any other is refused:

    - `width` (64), the units of each layer, and `depth` (1), the layers after the first;
    - or else `net_arch`, a list with the units of each layer;
    - `activation_fn` (ReLU), `optimizer_class` (Adam) and `optimizer_kwargs`, as in SB3's own policies.
    """

    _NAME = "MenuPolicy"
    _ENCODING = MENU
    _SHAPE = OBSERVATION_SHAPE
    _NETWORK = MenuNetwork


class CardPolicy(_RowPolicy):
    """A policy for `MaskablePPO`, `PPO` or `A2C` on `encoding="raw"`: a small graph network over the cards in play.

    It scores each legal move from the cards that it names, and gives no chance to any other action. `policy_kwargs` are
    those of `MenuPolicy`, but `activation_fn` is LeakyReLU by default. For each layer over the moves there is a round
    of messages between the cards, half as wide.
    """

    _NAME = "CardPolicy"
    _ENCODING = RAW
    _SHAPE = (SIZE,)
    _NETWORK = CardNetwork


def _makes_a_module(activation: Any) -> bool:
    try:
        return isinstance(activation(), nn.Module)
    except TypeError:
        return False


def _widths_in(architecture: dict[str, Any], policy: str) -> list[int]:
    """The units of each layer over a row."""
    net_arch = architecture.get("net_arch")
    if net_arch is None:
        width = architecture.get("width", 64)
        depth = architecture.get("depth", 1)
        check_size(width, depth)
        return [width] * (depth + 1)
    if architecture.keys() & {"width", "depth"}:
        raise InputError(f"Give {policy} either net_arch, or width and depth.")
    if not isinstance(net_arch, list | tuple) or not net_arch:
        raise InputError(
            f"The actor and the critic of {policy} share their layers, so net_arch is one list of their units, "
            f"such as [64, 64]; not {brief(net_arch)}."
        )
    widths = [whole_number("A layer of net_arch", units) for units in net_arch]
    check_size(max(widths), len(widths) - 1)
    return widths
