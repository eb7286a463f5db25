"""Drawing actions at random, each game from a stream of its own, so that its play does not depend on its batch."""

from collections.abc import Callable

import numpy as np

from solitaire_agents.policies.policy import chances_of
from solitaire_envs.core.errors import InputError
from solitaire_envs.jit.chance import random_below
from solitaire_envs.jit.compiling import Array, driver
from solitaire_envs.runtime.checks import as_array

_TICKETS = 1 << 30  # that a game's actions share by their probabilities


class Sampler:
    """A batch of games, each of which draws its action as in a lottery.

    `tickets(observations, masks)` says how many each action holds. A mask gives every legal action one.
    """

    def __init__(
        self,
        tickets: Callable[[Array, Array], Array],
        seeds: Array,
        keep_rows: Callable[[Array], None] | None = None,
    ) -> None:
        self._tickets = tickets
        self._chances = chances_of(seeds)
        self._keep_rows = keep_rows

    def __call__(self, observations: Array, masks: Array) -> Array:
        masks = as_array("masks", masks)
        if masks.ndim != 2 or len(masks) != len(self._chances):
            raise InputError(f"Expected a mask for each of the {len(self._chances)} games that were started.")
        actions = np.zeros(len(masks), np.int64)
        _draw(self._chances, self._tickets(observations, masks), actions)
        return actions

    def keep_rows(self, rows: Array) -> None:
        self._chances = self._chances[rows]
        if self._keep_rows:
            self._keep_rows(rows)


def tickets_for(probabilities: Array) -> Array:
    """Whole numbers in the same proportions, with the same sum in every row."""
    running = np.nan_to_num(probabilities).cumsum(axis=1, dtype=np.float64)
    shares = running / running[:, -1:].clip(np.finfo(np.float64).tiny)
    return np.diff(np.ceil(shares * _TICKETS).astype(np.int64), axis=1, prepend=0)


@driver
def _draw(chances: Array, tickets: Array, actions: Array) -> None:
    """A row without tickets keeps its action."""
    for row in range(len(actions)):
        held = tickets[row]
        total = 0
        for action in range(len(held)):
            total += held[action]
        before_winner = random_below(chances[row], max(total, 1))
        for action in range(len(held)):
            before_winner -= held[action]
            if before_winner < 0:
                actions[row] = action
                break
