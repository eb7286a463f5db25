"""A user's own torch module, in the place of our networks."""

from typing import Any

import gymnasium as gym
import torch
from torch import Tensor, nn

from solitaire_agents.policies.neural.network import Network
from solitaire_agents.support.shipping import UserCode, split_address
from solitaire_envs.core.errors import InputError, brief
from solitaire_envs.core.game import Game
from solitaire_envs.runtime.views import view_of


class OwnNetwork(Network):
    """Wraps `Class(observation_space, action_space)`, and tries it once so that a fault shows before training."""

    def __init__(self, named: Any, game: Game, encoding: str) -> None:
        """`named` is the class, or its address."""
        super().__init__()
        kind = named
        if isinstance(named, str):
            source, name = split_address("A network", named)
            self._code = UserCode(source)  # kept, so that the modules which it imports travel with the network
            kind = self._code.find(name)
        if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
            raise InputError(f"A network is a subclass of torch.nn.Module, not {brief(kind)}.")
        view = view_of(game, game.options, encoding)
        space = view.encoding.space()
        try:
            self.own = kind(space, gym.spaces.Discrete(view.n_actions)).eval()
            with torch.no_grad():
                answer = self.own(torch.zeros(2, *space.shape))
        except Exception as error:
            raise InputError(
                f"The network {kind.__name__} is made as {kind.__name__}(observation_space, action_space) and called "
                f"with a batch of observations. That raised {type(error).__name__}: {error}"
            ) from error
        _check_answer(kind.__name__, answer, view.n_actions)
        if not any(parameter.requires_grad for parameter in self.parameters()):
            raise InputError(f"The network {kind.__name__} has no parameters to train.")

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.own(observations)
        return logits, values.reshape(-1, 1)


def _check_answer(name: str, answer: Any, n_actions: int) -> None:
    parts = answer if isinstance(answer, tuple | list) else [answer]
    shapes = [tuple(part.shape) if isinstance(part, Tensor) else type(part).__name__ for part in parts]
    if shapes not in ([(2, n_actions), (2,)], [(2, n_actions), (2, 1)]):
        raise InputError(
            f"For 2 observations, the network {name} must return logits of shape (2, {n_actions}) and values of "
            f"shape (2,) or (2, 1). It returned {' and '.join(map(str, shapes))}."
        )
