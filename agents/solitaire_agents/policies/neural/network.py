"""`Network`: what PPO needs of an actor-critic network."""

from typing import Any

import torch
from torch import Tensor, nn

NEVER = -1e9
"""The logit of an action that cannot be taken. It is finite, so that it adds 0 to the entropy and not NaN."""


class Network(nn.Module):
    """`forward` maps float32 observations to logits of shape (games, actions) and values of shape (games, 1).

    PPO keeps a rollout's observations in the form that `pack` gives them. A network that reads only a part of each
    overrides all three methods. That saves memory and time, and changes no result.
    """

    def pack(self, observations: Tensor) -> Any:
        """The result takes a tensor of indices in brackets, as a tensor does."""
        return observations

    def join(self, batches: list[Any]) -> Any:
        return torch.cat(batches)

    def assess(self, packed: Any) -> tuple[Tensor, Tensor]:
        """`forward` for packed observations."""
        return self(packed.float())
