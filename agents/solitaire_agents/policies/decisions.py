"""`Decisions`: what a player that plans decided on, as it reports it while it plays."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from solitaire_envs.jit.compiling import Array


class GiveUp(IntEnum):
    """Why a player sees no way to win."""

    NOT_YET = 0
    NO_PLAN = 1
    """Its search found no move that leads anywhere new."""
    PROVED_LOST = 2
    NO_WIN_FOUND = 3
    """The solver's budget ran out, and nothing can stand in for it."""
    CIRCLES = 4
    """Plan after plan began in a position that it had seen before."""
    NO_PROGRESS = 5
    """Plan after plan turned up no card and cleared none."""


class Decisions(NamedTuple):
    """The reasons for a player's latest actions, with a row for each game.

    What `Policy.start` returns may have a method `explain()`, which returns one of these. Every later call of the
    player then fills it in place. Replays show it.
    """

    values: Array
    """Shape (games, actions): the value, from 0 to 1, of the best line that starts with each action. NaN for an
    action that was not weighed. A later move of a plan has the value for which the plan was chosen."""
    planned: Array
    """Whether the action comes from a stored line, and not from a comparison of `values` in this position."""
    given_up: Array
    """A `GiveUp`. A player that has given up resigns if it may, and else only plays the game out."""

    @classmethod
    def blank(cls, games: int, actions: int) -> "Decisions":
        """No action has been weighed."""
        return cls(np.full((games, actions), np.nan), np.zeros(games, np.bool_), np.zeros(games, np.int8))
