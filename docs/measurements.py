"""The measurements in results/, from which the manual's tables are made. results/README.md describes the files."""

import re
import tomllib
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import NamedTuple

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
def measurements() -> list[Measurement]:
    return [read(path) for path in sorted(FOLDER.glob("*.toml"))]


def all_scores() -> list[Score]:
    return [score for each in measurements() for score in each.scores]


def all_verdicts() -> list[Verdicts]:
    return [verdicts for each in measurements() for verdicts in each.verdicts]


def find_score(game: str, policy: str, deals: str | None = None) -> Score | None:
    """That on `deals` if there is one, or else that on the most deals."""
    found = [score for score in all_scores() if (score.game, score.policy) == (game, policy)]
    return max(found, key=lambda score: (score.deals == deals, score.count), default=None)


def find_verdicts(game: str, deals: str | None = None) -> Verdicts | None:
    """Likewise."""
    found = [verdicts for verdicts in all_verdicts() if verdicts.game == game]
    return max(found, key=lambda verdicts: (verdicts.deals == deals, verdicts.count), default=None)
