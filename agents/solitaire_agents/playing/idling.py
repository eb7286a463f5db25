"""Resigning for the built-in players of the menu, which cannot look ahead as the heuristics of single moves do.

Those resign where playing on to the cap would turn up no card, and end with as many cleared. These play on, and their
games are then cut back to that point. So they win the same games as in an env.
"""

import numpy as np

from solitaire_agents.playing.outcomes import Played
from solitaire_envs.jit.compiling import Array
from solitaire_envs.menu.columns import ROWS, STANDING

_LEAST_IDLE_MOVES = 50  # a game with fewer was still under way at the cap


class IdleWatch:
    """Finds the move at which each game first reached the standing that it ended in."""

    def __init__(self, menus: Array) -> None:
        standings = menus[:, ROWS, STANDING]
        self._standings = standings.copy()
        games = np.arange(len(standings))
        self._changes = [(games, standings, np.zeros_like(games))]

    def note(self, games: Array, menus: Array, moves: Array) -> None:
        """For some games, after so many moves."""
        standings = menus[:, ROWS, STANDING]
        has_changed = (standings != self._standings[games]).any(axis=1)
        self._standings[games] = standings
        self._changes.append((games[has_changed], standings[has_changed], moves[has_changed]))

    def resign_idle_games(self, played: Played) -> None:
        outcomes = played.outcomes
        games, standings, changed_at = map(np.concatenate, zip(*self._changes, strict=True))
        is_final = (standings == self._standings[games]).all(axis=1)
        reached_at = outcomes["moves"].copy()
        np.minimum.at(reached_at, games[is_final], changed_at[is_final])
        is_idle = outcomes["truncated"] & (outcomes["moves"] - reached_at >= _LEAST_IDLE_MOVES)
        moves = np.where(is_idle, reached_at, outcomes["moves"])
        if played.actions is not None:
            played.actions = np.concatenate([line[:kept] for line, kept in zip(played.lines(), moves, strict=True)])
        outcomes["moves"] = moves
        outcomes["truncated"] &= ~is_idle
        outcomes["resigned"] |= is_idle
