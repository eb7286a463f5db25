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
    """The logits of a module that returns those and values. It is asked only where there is a choice.

    It uses one thread, so that the last bits of a score do not depend on the number of cores or workers.
    """

    def __init__(self, module: Any) -> None:
        self.module = module

    def __call__(self, observations: Array, masks: Array) -> Array:
        logits = np.zeros(masks.shape, np.float32)
        with torch.no_grad(), torch_threads(1):
            for rows, chunk in self._chunks(observations, np.flatnonzero(masks.sum(axis=1) > 1)):
                logits[rows] = self.logits(chunk).cpu().numpy()
        return logits

    def logits(self, observations: Tensor) -> Tensor:
        return self.module(observations.float())[0]

    def _chunks(self, observations: Array, rows: Array) -> Iterator[tuple[Array, Tensor]]:
        device = next(self.module.parameters()).device
        for first in range(0, len(rows), _CHUNK):
            part = rows[first : first + _CHUNK]
            yield part, torch.as_tensor(observations[part], device=device)


class _ActorCriticScorer(NetworkScorer):
    def assess(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        logits, values = np.zeros(masks.shape, np.float32), np.zeros((len(masks), 1), np.float32)
        with torch.no_grad(), torch_threads(1):
            for rows, chunk in self._chunks(observations, np.arange(len(masks))):
                logits[rows], values[rows] = (each.cpu().numpy() for each in self.module(chunk.float()))
        return logits, values[:, 0] * masks.any(axis=1)


def network_policy(module: nn.Module, encoding: str, mask_repeats: bool) -> ScoringPolicy:
    return ScoringPolicy(_ActorCriticScorer(module), encoding, mask_repeats)
