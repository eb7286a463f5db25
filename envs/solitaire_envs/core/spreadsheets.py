"""Tables as people and their spreadsheets save them: any separator, with titles above and comments between."""

import csv
import itertools
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from solitaire_envs.core.errors import InputError

_HEADER_WITHIN = 50  # lines
_SEPARATORS = "\t;,|"
_LONGEST_HEADER = 9999  # characters
_PLURALS = {"deals": "deal"}
# An empty cell, or a comment (but not a formula's error, such as #REF!).
_NOT_DATA = re.compile(r"|#(?!\S*[!?]$|N/A$).*", re.IGNORECASE)
# Spreadsheets write 1000 as 1000.0, 1000,00 or 1,000. "1.000" could be 1 or 1000, so it is no number here.
_NUMBER = re.compile(r"'?\+?(\d{1,30}|\d{1,3}(?:[,'’\s]\d{3})+|\d{1,3}(?:\.\d{3}){2,})(?:[.,]00?)?")


class Header(NamedTuple):
    line: int
    separator: str
    columns: list[str]
    """In lower case, with underscores between the words."""


def find_header(text: str, required: Collection[str]) -> Header | None:
    """The line that names the `required` columns. A title may name them too, so it is the last one above the data."""
    found = None
    for number, line in enumerate(itertools.islice(lines_of(text), _HEADER_WITHIN), start=1):
        if header := _as_header(number, line, required):
            found = header
        elif found and any(whole_number_in(cell) is not None for cell in _split(line, found.separator)):
            break
    return found


def rows_of(path: Path, text: str, header: Header) -> Iterator[tuple[int, dict[str, str]]]:
    """The line number and the cells of each row of data, by column. A short row is filled with empty cells."""
    rows = csv.reader(lines_of(text), delimiter=header.separator, skipinitialspace=True)
    places = {column: header.columns.index(column) for column in header.columns}
    try:
        for row in rows:
            cells = [cell.strip() for cell in row] + [""] * (len(header.columns) - len(row))
            first = next(filter(None, cells), "")
            repeats_header = _column_name(first) in places and set(map(_column_name, cells)) >= places.keys()
            if rows.line_num > header.line and is_data(first) and not repeats_header:
                yield rows.line_num, {column: cells[place] for column, place in places.items()}
    except csv.Error as error:
        raise InputError(f"{path}, line {rows.line_num}: {error}.") from error


def lines_of(text: str) -> Iterator[str]:
    """With their line ends, and one at a time, since a list of millions would take gigabytes."""
    return (line[0] for line in re.finditer(r".*\n|.+", text))


def is_data(first_cell: str) -> bool:
    """Whether a row that starts with this cell is neither empty nor a comment."""
    return first_cell.isdecimal() or not _NOT_DATA.fullmatch(first_cell)


def whole_number_in(cell: str) -> int | None:
    """The number in a cell, with or without thousands separators and a zero fraction. None if there is none."""
    if cell.isdecimal() and len(cell) <= 30:
        return int(cell)
    number = _NUMBER.fullmatch(cell)
    return int(re.sub(r"\D", "", number[1])) if number else None


def _as_header(number: int, line: str, required: Collection[str]) -> Header | None:
    headers = [Header(number, each, list(map(_column_name, _split(line, each)))) for each in _SEPARATORS]
    return next((header for header in headers if set(required) <= set(header.columns)), None)


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _column_name(cell: str) -> str:
    name = "_".join(cell.lower().split())
    return _PLURALS.get(name, name)
