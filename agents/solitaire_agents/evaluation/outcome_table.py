"""The CSV of an evaluation, with one row for each deal and policy: writing it, and reading it as people save it."""

import csv
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from solitaire_agents.migrations.results import ZERO_IF_LEFT_OUT
from solitaire_agents.playing.outcomes import FIELDS, OPTIONAL_FIELDS, OUTCOME, Entry, Played
from solitaire_envs.core.deals import DEAL_LIMIT
from solitaire_envs.core.errors import InputError, brief, printable
from solitaire_envs.core.files import atomically, read_text
from solitaire_envs.core.spreadsheets import find_header, rows_of, whole_number_in
from solitaire_envs.jit.compiling import Array

_COLUMNS = ("game", "deal", "policy", *FIELDS)
_REQUIRED = [column for column in _COLUMNS if column not in (*ZERO_IF_LEFT_OUT, *OPTIONAL_FIELDS)]
_FLAG = 2
# The columns of numbers, each with the first value that is too large.
_LIMITS = {"deal": DEAL_LIMIT} | {
    name: _FLAG if OUTCOME[name] == np.bool_ else np.iinfo(OUTCOME[name]).max + 1 for name in FIELDS
}
_MOST_BYTES = 2**31
_FORMULA = r"(?='*[=+\-@])"  # an apostrophe here keeps a spreadsheet from running a name
_WORDS = {"true": 1, "false": 0, "yes": 1, "no": 0}


class GameRows(NamedTuple):
    """One game's part of the file."""

    deals: Array
    played: dict[str, Played]
    """By policy."""


def name_in_table(name: str) -> str:
    """A policy's name as `read` returns it."""
    return printable(name).strip()


def write(path: Path, blocks: Sequence[tuple[str, Array, Entry]]) -> None:
    """Each block is a game's name, its deals and an entry."""
    unrecorded = {name for _, _, entry in blocks for name in entry.played.unrecorded}
    header = [column for column in _COLUMNS if column not in unrecorded]
    with atomically(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        for game, deals, entry in blocks:
            name = re.sub(f"^{_FORMULA}", "'", name_in_table(entry.name))
            columns = [entry.outcomes[column].astype(int).tolist() for column in header if column in FIELDS]
            writer.writerows((game, deal, name, *rest) for deal, *rest in zip(deals.tolist(), *columns, strict=True))


def read(path: Path) -> dict[str, GameRows]:
    """By the game's name."""
    text = read_text(path, _MOST_BYTES)
    header = find_header(text, _REQUIRED)
    if header is None:
        raise InputError(f"{path} is not what `evaluate --csv` wrote: it needs the columns {', '.join(_REQUIRED)}.")
    numeric = [column for column in _LIMITS if column in header.columns or column in ZERO_IF_LEFT_OUT]
    games: dict[str, dict[str, list[list[int]]]] = defaultdict(lambda: defaultdict(list))
    for line, row in rows_of(path, text, header):
        policy = re.sub(f"^'{_FORMULA}", "", row["policy"])
        numbers = [_number(path, line, column, row.get(column, "0")) for column in numeric]
        games[row["game"].lower()][policy].append(numbers)
    if not games:
        raise InputError(f"{path} holds no outcomes.")
    return {game: _game_rows(path, numeric, policies) for game, policies in games.items()}


def _number(path: Path, line: int, column: str, cell: str) -> int:
    value = whole_number_in(cell)
    if value is None and _LIMITS[column] == _FLAG:
        value = _WORDS.get(cell.lower())
    if value is None or value >= _LIMITS[column]:
        raise InputError(
            f"{path}, line {line}: {column} must be from 0 to {_LIMITS[column] - 1}, not {brief(cell)}. "
            "Each row must be one game, so delete any row of totals."
        )
    return value


def _game_rows(path: Path, columns: list[str], policies: dict[str, list[list[int]]]) -> GameRows:
    """In the order of the first policy's deals, however the rows were sorted."""
    first = next(iter(policies))
    deals = np.array(list(dict.fromkeys(row[0] for row in policies[first])))
    places = deals.argsort().argsort()
    played = {}
    for name, listed in policies.items():
        rows = np.unique(listed, axis=0)  # sorted by deal; a row that stands twice counts once
        if len(twice := rows[1:, 0][np.diff(rows[:, 0]) == 0]):
            raise InputError(f"{path} has two outcomes of {name} on deal {twice[0]}.")
        if len(odd := np.setxor1d(rows[:, 0], deals)):
            raise InputError(f"{path} has deal {odd[0]} for only one of {first} and {name}.")
        played[name] = Played.of_columns(dict(zip(columns, rows[places].T, strict=True)))
    return GameRows(deals, played)
