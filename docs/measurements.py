"""The measurements in results/, from which the manual's tables are made. results/README.md describes the files."""

import re
import tomllib
from collections import defaultdict
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict

from solitaire_agents.support.statistics import wilson

FOLDER = Path(__file__).parents[1] / "results"
MINUS = " - "
"""Between two policies, it names their paired difference."""


class Figure(NamedTuple):
    """In percent, or points. Without a 95% interval, `low` and `high` are None."""

    value: Decimal
    low: Decimal | None = None
    high: Decimal | None = None


def share(count: int, total: int) -> Figure:
    percent = round(Decimal(100 * count) / total, 9)  # with its zeros, for a table shows only the digits that it gets
    return Figure(percent, *(100 * Decimal(bound) for bound in wilson(count, total)))


class Row(BaseModel):
    model_config = ConfigDict(extra="forbid")

    game: str
    """A game or a suite, and then any rule options that are not the default."""
    deals: str

    @property
    def count(self) -> int:
        """Of deals, in each game."""
        return int(self.deals.partition(":")[2])


AnyRow = TypeVar("AnyRow", bound=Row)


class Score(Row):
    policy: str
    wins: int | None = None
    percent: str = ""
    """In place of `wins`: a figure, and any interval."""
    by_seed: str = ""
    ms: Decimal | None = None
    time_ratio: Decimal | None = None

    @property
    def figure(self) -> Figure:
        if self.wins is not None:
            return share(self.wins, self.count)
        return Figure(*map(Decimal, re.findall(r"-?[\d.]+", self.percent)))


class Verdicts(Row):
    nodes: str
    won: int
    lost: int
    unknown: int
    published: str = ""
    """The share that others found, on deals of their own."""


class Measurement(BaseModel):
    """One file. Its rows have its `deals` unless they name others."""

    model_config = ConfigDict(extra="forbid")

    command: str
    version: str
    deals: str
    method: str = ""
    machine: str = ""
    scores: list[Score] = []
    verdicts: list[Verdicts] = []


def read(path: Path) -> Measurement:
    content = tomllib.loads(path.read_text(encoding="utf-8"), parse_float=Decimal)
    for row in [*content.get("scores", ()), *content.get("verdicts", ())]:
        row.setdefault("deals", content["deals"])
    return Measurement(**content)


@cache
def _rows_by_game(folder: Path) -> dict[str, list[Row]]:
    rows = defaultdict(list)
    for measurement in map(read, sorted(folder.glob("*.toml"))):
        for row in [*measurement.scores, *measurement.verdicts]:
            rows[row.game].append(row)
    return dict(rows)


def all_rows() -> list[Row]:
    return [row for rows in _rows_by_game(FOLDER).values() for row in rows]


def scores_of(game: str) -> list[Score]:
    return [row for row in _rows_by_game(FOLDER).get(game, ()) if isinstance(row, Score)]


def find_score(game: str, policy: str, deals: str | None = None) -> Score | None:
    return _on(deals, [score for score in scores_of(game) if score.policy == policy])


def find_verdicts(game: str, deals: str | None = None) -> Verdicts | None:
    return _on(deals, [row for row in _rows_by_game(FOLDER).get(game, ()) if isinstance(row, Verdicts)])


def _on(deals: str | None, rows: list[AnyRow]) -> AnyRow | None:
    """The row on `deals` if there is one, or else that on the most test deals."""
    return max(rows, key=lambda row: (row.deals == deals, row.deals.startswith("test"), row.count), default=None)
