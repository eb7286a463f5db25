"""`Tuning`: a family's formula with learned weights, which depend on the rules. It is the general evaluator.

A game's weights are those of `search`, plus a learned change for each *condition* that its rules meet. So what is
learned in some games carries over to all that share conditions with them. One condition is met by every game.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from solitaire_envs.jit.compiling import Array, Record


def _all_weights(state: Record) -> Array:
    return np.ones((1, 1), bool)


@dataclass(frozen=True, eq=False)
class Tuning:
    """Its functions are plain Python. Stored runs rest on the first three fields, which read only a state's rules."""

    first_weights: Callable[[Record], Array]
    """(state): those of `search`, as `Planning.formula` takes them. A row for each phase, a column for each term."""
    units: Array
    """For each term, a change of its weight that alters play a little. Changes are learned in these units."""
    conditions: Callable[[Record], Array]
    """(state): how far the rules meet each condition, from 0 to 1."""
    in_play: Callable[[Record], Array] = _all_weights
    """(deal): a mask of the weights that bear on this game. To the others its results would add only noise."""

    def shape(self, state: Record) -> tuple[int, ...]:
        """Of the changes: conditions, phases and terms."""
        return len(self.conditions(state)), *self.first_weights(state).shape

    def weights(self, state: Record, changes: Array) -> Array:
        change = np.tensordot(self.conditions(state), changes, axes=1)
        return (self.first_weights(state) + self.units * change).astype(np.float32)


_ACROSS_KINDS = 0.5


def conditions_from(facts: dict[str, bool], kinds: dict[str, bool]) -> Array:
    """Each fact about the rules counts in full among games of one kind, and less across all kinds."""
    scopes = [_ACROSS_KINDS, *kinds.values()]
    return np.outer(scopes, [True, *facts.values()]).ravel()
