"""Scoring every action with a torch module."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from solitaire_agents.policies.scoring import Scorer, ScoringPolicy
from solitaire_envs.jit.compiling import Array

_CHUNK = 256  # rows whose activations fit the processor's cache


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class NetworkScorer(Scorer):
    """The logits of a module that returns those and values. It is asked only where there is a choice."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def __call__(self, observations: Array, masks: Array) -> Array:
        device = next(self.module.parameters()).device
        logits = np.zeros(masks.shape, np.float32)
        choosing = np.flatnonzero(masks.sum(axis=1) > 1)
        # One thread, so that the last bits of a score do not depend on the number of cores or workers.
        with torch.no_grad(), torch_threads(1):
            for first in range(0, len(choosing), _CHUNK):
                rows = choosing[first : first + _CHUNK]
                logits[rows] = self.logits(torch.as_tensor(observations[rows], device=device)).cpu().numpy()
        return logits

    def logits(self, observations: Tensor) -> Tensor:
        return self.module(observations.float())[0]


def network_policy(module: nn.Module, encoding: str, mask_repeats: bool) -> ScoringPolicy:
    return ScoringPolicy(NetworkScorer(module), encoding, mask_repeats)
