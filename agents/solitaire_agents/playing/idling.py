"""Resigning for a rule of thumb that has only the menu, and so cannot look ahead as the other heuristics do.

They resign where playing on to the cap would turn up no card and clear none. This one plays on, and its game is then cut
back to that point. So it wins the same games as in an env.
"""

import numpy as np

from solitaire_agents.playing.outcomes import Played
from solitaire_envs.jit.compiling import Array

_LEAST_IDLE_MOVES = 100  # a game with fewer was still under way at the cap


class IdleWatch:
    """Notes the last move at which each game's standing changed."""

    def __init__(self, standings: Array) -> None:
        self._standings = standings.copy()
        self._changed_at = np.zeros(len(standings), np.int32)

    def note(self, games: Array, standings: Array, moves: Array) -> None:
        """For some games, after so many moves."""
        has_changed = (standings != self._standings[games]).any(axis=1)
        self._standings[games] = standings
        self._changed_at[games[has_changed]] = moves[has_changed]

    def resign_idle_games(self, played: Played) -> None:
        outcomes = played.outcomes
        is_idle = outcomes["truncated"] & (outcomes["moves"] - self._changed_at >= _LEAST_IDLE_MOVES)
        moves = np.where(is_idle, self._changed_at, outcomes["moves"])
        if played.actions is not None:
            played.actions = np.concatenate([line[:kept] for line, kept in zip(played.lines(), moves, strict=True)])
        outcomes["moves"] = moves
        outcomes["truncated"] &= ~is_idle
        outcomes["resigned"] |= is_idle
