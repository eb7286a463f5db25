"""A description's `shape`: rows of `x` and spaces, in which each place is covered by its neighbours in the next row."""

import textwrap
from collections.abc import Sequence
from typing import Any

from solitaire_envs.core.errors import InputError, brief
from solitaire_envs.games.language import items_of
from solitaire_envs.games.removal.table import MOST_PLACES

_WIDEST = 2 * MOST_PLACES  # characters
_MOST_ROWS = 2 * MOST_PLACES
_EXAMPLE = '[" x", "x x"]'


def read_shape(value: Any) -> list[str]:
    """Without the blank margin around it. One string with a line for each row does as well as a list."""
    rows = items_of(value.splitlines() if isinstance(value, str) else value, _MOST_ROWS)
    if rows is None or not all(isinstance(row, str) for row in rows):
        raise InputError(f"shape must list up to {_MOST_ROWS} rows, as in {_EXAMPLE}; not {brief(value)}.")
    rows = [row.lower().rstrip(" ") for row in rows]
    for number, row in enumerate(rows, start=1):
        if stray := row.strip("x "):
            raise InputError(
                f"shape may hold only x and spaces, as in {_EXAMPLE}; but its row {number} has {brief(stray[0])}."
            )
    rows = textwrap.dedent("\n".join(rows)).strip("\n").split("\n")
    if not 1 <= (places := count_places(rows)) <= MOST_PLACES:
        raise InputError(f"shape must have 1 to {MOST_PLACES} places, each written x; not {places}.")
    if (width := max(map(len, rows))) > _WIDEST:
        raise InputError(f"shape can be at most {_WIDEST} characters wide, not {width}.")
    return rows


def count_places(shape: Sequence[str] | None) -> int:
    return sum(row.count("x") for row in shape or ())


def places_of(shape: Sequence[str] | None) -> list[tuple[int, int]]:
    """The row and the character of each, in reading order."""
    return [(row, column) for row, text in enumerate(shape or ()) for column, mark in enumerate(text) if mark == "x"]


def covering(shape: Sequence[str] | None) -> list[tuple[int, ...]]:
    """For each place, the places that cover it."""
    return _neighbours(shape, rows_down=1)


def covered(shape: Sequence[str] | None) -> list[tuple[int, ...]]:
    """For each place, the places that it covers. Their numbers follow one another."""
    return _neighbours(shape, rows_down=-1)


def _neighbours(shape: Sequence[str] | None, rows_down: int) -> list[tuple[int, ...]]:
    numbers = {place: number for number, place in enumerate(places_of(shape))}
    return [
        tuple(numbers[near] for aside in (-1, 0, 1) if (near := (row + rows_down, column + aside)) in numbers)
        for row, column in numbers
    ]
