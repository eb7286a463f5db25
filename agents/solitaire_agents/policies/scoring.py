"""Policies that give every action a score, and take the best or draw one: networks, and rules of thumb."""

from typing import Any

import numpy as np
from scipy.special import softmax

from solitaire_agents.policies.policy import Act, Policy
from solitaire_agents.policies.sampling import Sampler, tickets_for
from solitaire_envs.core.errors import InputError, flag
from solitaire_envs.jit.compiling import Array


class Scorer:
    """What a `ScoringPolicy` plays by."""

    gives_logits = True
    """Whether the softmax of its scores is a probability for each action."""
    has_memory = False

    def __call__(self, observations: Array, masks: Array) -> Array:
        """Scores of shape (games, actions). Those of illegal actions are never read."""
        raise NotImplementedError

    def begun(self, games: int) -> "Scorer":
        """With a blank memory for each of so many games."""
        return self

    def keep_rows(self, rows: Array) -> None:
        """Forget all other games."""

    def values(self, observations: Array, masks: Array) -> Array | None:
        """As `Policy.values`."""
        return None

    def assess(self, observations: Array, masks: Array) -> tuple[Array, Array] | None:
        """The scores and each position's value, if it estimates one."""
        return None

    def settings(self) -> dict[str, Any]:
        """What results record of it. They are fixed when it is loaded."""
        return {}


class ScoringPolicy(Policy):
    """Takes the first of its best legal actions, or with `sample` draws one by the softmax of the scores."""

    def __init__(self, scorer: Scorer, encoding: str, mask_repeats: bool) -> None:
        self.scorer = scorer
        self.encoding = encoding
        self.mask_repeats = mask_repeats
        self.sample = False
        self.needs_start = scorer.has_memory

    def __call__(self, observations: Array, masks: Array) -> Array:
        if self.needs_start:
            return super().__call__(observations, masks)
        return self._scores(self.scorer, observations, masks).argmax(axis=1)

    def start(self, seeds: Array) -> Act:
        if not self.needs_start:
            return self
        scorer = self.scorer.begun(len(seeds))

        def tickets(observations: Array, masks: Array) -> Array:
            scores = self._scores(scorer, observations, masks)
            if self.sample:
                return tickets_for(softmax(scores, axis=1))
            return np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]

        return Sampler(tickets, seeds, scorer.keep_rows)

    def preferences(self, observations: Array, masks: Array) -> Array | None:
        if self.scorer.has_memory or not self.scorer.gives_logits:  # with memory, they depend on the game so far
            return None
        return _probabilities(self._scores(self.scorer, observations, masks))

    def assess(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        masks = self._checked(observations, masks)
        if (assessed := self.scorer.assess(observations, masks)) is None:
            return super().assess(observations, masks)
        scores, values = assessed
        return _probabilities(_of_legal(scores, masks)), values

    def values(self, observations: Array, masks: Array) -> Array | None:
        return self.scorer.values(observations, masks)

    def settings(self) -> dict[str, Any]:
        sampling = {"sample": self.sample} if self.scorer.gives_logits else {}
        return super().settings() | sampling | self.scorer.settings()

    def adjust(self, key: str, value: Any) -> None:
        if key == "sample":
            self.sample = flag(key, value)
            self.needs_start = self.sample or self.scorer.has_memory
        elif key in self.scorer.settings():
            raise InputError(f"Give {key} with the model or its file, not with a policy that is already loaded.")
        else:
            super().adjust(key, value)

    def _scores(self, scorer: Scorer, observations: Array, masks: Array) -> Array:
        masks = self._checked(observations, masks)
        return _of_legal(scorer(observations, masks), masks)

    def _checked(self, observations: Array, masks: Array) -> Array:
        masks = np.asarray(masks, np.bool_)
        if masks.ndim != 2 or len(observations) != len(masks):
            raise InputError(f"{self.name} takes a batch: for one game, give observation[None] and mask[None].")
        return masks


def _of_legal(scores: Array, masks: Array) -> Array:
    """With -inf for illegal actions."""
    if not np.isfinite(scores).all():
        raise FloatingPointError("the network's scores hold NaN or infinity")
    return np.where(masks, scores, -np.inf)


def _probabilities(scores: Array) -> Array:
    """All are 0 where no action is legal, as in a simulator's finished game."""
    has_action = np.isfinite(scores).any(axis=1, keepdims=True)
    return softmax(np.where(has_action, scores, 0), axis=1) * has_action
