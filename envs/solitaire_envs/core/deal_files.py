"""Files of deal numbers: one number a line, or a table with a `deal` column."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from solitaire_envs.core.errors import InputError
from solitaire_envs.core.files import read_text
from solitaire_envs.core.spreadsheets import find_header, is_data, lines_of, rows_of, whole_number_in
from solitaire_envs.jit.compiling import Array

_MOST_BYTES = 2**30
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|count|average|mean):?", re.IGNORECASE)


def read_deal_file(path: Path, most: int, limit: int) -> Array:
    """At most `most` numbers below `limit`, in the file's order, repeats included."""
    text = read_text(path, _MOST_BYTES).rstrip()
    entries = _entries(path, text)
    first = next(entries, None)
    if first is None:
        raise InputError(f"{path} holds 0 deals; a list needs from 1 to {most:,}.")
    first_line, last_line = first[0], text.count("\n") + 1
    if last_line - first_line >= most:
        raise InputError(f"{path} has too many lines: a list has at most {most:,}, counted from its first deal.")
    deals = (_deal(path, line, entry, limit) for line, entry in itertools.chain([first], entries))
    return np.fromiter(deals, np.int64)


def _entries(path: Path, text: str) -> Iterator[tuple[int, str]]:
    """Each line's number and the text that should be a deal."""
    if header := find_header(text, ["deal"]):
        return ((line, _deal_cell(path, line, row)) for line, row in rows_of(path, text, header))
    cells = enumerate((line.strip().strip('",;') for line in lines_of(text)), start=1)
    entries = ((line, cell) for line, cell in cells if is_data(cell))
    # A title holds a word. "12x" and "l2" are slips in a number, and are reported.
    return itertools.dropwhile(lambda entry: re.search(r"[^\W\d]{3}", entry[1]), entries)


def _deal_cell(path: Path, line: int, row: dict[str, str]) -> str:
    """A sum of deal numbers looks like one more deal. Only its label tells, and that may be a policy's name."""
    if _TOTAL.fullmatch(label := next(filter(None, row.values()), "")):
        raise InputError(
            f"{path}, line {line}: {label!r} may begin a row of totals. If it does, delete the row. "
            "If it holds a deal, keep only the column 'deal'."
        )
    return row["deal"]


def _deal(path: Path, line: int, entry: str, limit: int) -> int:
    number = whole_number_in(entry)
    if number is None:
        raise InputError(
            f"{path}, line {line}: {entry[:40]!r} is not a deal number. "
            "Give one whole number a line, or a table with a column named 'deal'."
        )
    if number >= limit:
        raise InputError(f"{path}, line {line}: deal {entry} is out of range (0 to {limit - 1}).")
    return number
