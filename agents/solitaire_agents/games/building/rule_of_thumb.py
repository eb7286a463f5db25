"""`heuristic` in every building game: one rule of thumb over the menu. People cite it, so its play never changes.

Each row scores points for what it changes, and the best row is played; of equal ones, the first.
"""

import numpy as np

from solitaire_envs.jit.compiling import Array
from solitaire_envs.menu.columns import COLUMNS, FACTS, ROW_UNITS, ROWS, Fact, Tally

# The points were tuned on validation deals of the suite `seen`.
POINTS_FOR_A_MOVE = {
    Fact.DEALS: -5,
    Fact.SPLITS_RUN: -8,  # it takes a card off one that accepts it
}
POINTS_FOR_ONE_MORE = {
    # Turn cards up, make room, and send cards up.
    Tally.FACE_DOWN: -15,
    Tally.FREE_CELLS: 12,
    Tally.GAPS: 10,
    Tally.CLEARED: 6,
    # Keep the piles in order, and dig for the cards that go up next.
    Tally.BREAKS: -3,
    Tally.SUIT_RUNS: 1,
    Tally.WANTED_DEPTH: -2,
    # Keep good moves in hand.
    Tally.GROUPS_CAN_MOVE: 6,
    Tally.CAN_TURN_UP: 5,
    Tally.CAN_GO_UP: 5,
    Tally.TALON_CAN_BUILD: 5,
    Tally.CELLS_CAN_BUILD: 4,
}


def _weights() -> Array:
    points = np.zeros(COLUMNS, np.float32)
    points[list(POINTS_FOR_A_MOVE)] = list(POINTS_FOR_A_MOVE.values())
    points[[FACTS + tally for tally in POINTS_FOR_ONE_MORE]] = list(POINTS_FOR_ONE_MORE.values())
    return points * ROW_UNITS  # units are powers of two, so every score is exact


_WEIGHTS = _weights()


def row_scores(menus: Array) -> Array:
    return (menus @ _WEIGHTS)[:, :ROWS]
