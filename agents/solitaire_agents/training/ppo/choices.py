"""The distribution over legal actions.

One masked `log_softmax` is faster than SB3's distribution, and cannot fail torch's check that probabilities sum to one.
"""

import torch
from torch import Tensor

from solitaire_agents.policies.neural.network import NEVER


def log_probs_of(logits: Tensor, masks: Tensor) -> Tensor:
    """All three have the shape (games, actions)."""
    return logits.masked_fill(masks.logical_not(), NEVER).log_softmax(1)


def entropy_of(log_probs: Tensor) -> Tensor:
    return -(log_probs.softmax(1) * log_probs).sum(1)


def draw_actions(log_probs: Tensor, rng: torch.Generator | None = None) -> Tensor:
    """Shape (games, 1). It takes one draw for each game, where torch.multinomial takes one for each action."""
    shares = log_probs.softmax(1).cumsum(1)
    totals = shares[:, -1:]
    if not torch.jit.is_tracing() and totals.isnan().any():
        raise FloatingPointError("the network's scores hold NaN or infinity")
    draws = 1 - torch.rand(totals.shape, generator=rng, device=shares.device)
    return torch.searchsorted(shares, draws * totals)
