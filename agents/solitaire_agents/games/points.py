"""Rules of thumb over the menu. Each row scores points, and the best row is played; of equal ones, the first."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from solitaire_envs.jit.compiling import Array
from solitaire_envs.menu.columns import COLUMNS, FACTS, ROWS


def scores_by_points(
    for_a_move: Mapping[Any, int], for_one_more: Mapping[Any, int], row_units: Array
) -> Callable[[Array], Array]:
    """A `Strategy.row_scores`, from the points for facts of a move, and for one more of some tallies."""
    points = np.zeros(COLUMNS, np.float32)
    points[list(for_a_move)] = list(for_a_move.values())
    points[[FACTS + tally for tally in for_one_more]] = list(for_one_more.values())
    weights = points * row_units  # units are powers of two, so every score is exact
    return partial(_score_rows, weights)


def _score_rows(weights: Array, menus: Array) -> Array:
    return (menus @ weights)[:, :ROWS]
