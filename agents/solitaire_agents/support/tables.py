"""Figures as words and tables, for the terminal, notebooks and pages."""

import math
import textwrap
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from solitaire_agents.support.pages import render
from solitaire_agents.support.screen import screen_width, wrapped
from solitaire_agents.support.settings import format_value
from solitaire_envs.core.errors import printable
from solitaire_envs.core.options import Options

Rows = list[list[str]]


_COLUMN_PADDING = 4  # what tabulate puts around a header


class PaperTable(NamedTuple):
    """All the tables of a summary, boiled down to one."""

    rows: Rows
    key: Sequence[str] = ()
    """What its labels and marks stand for."""
    totals: int = 0
    """How many rows at its end sum up the others."""


class Summary(NamedTuple):
    heading: list[str]
    tables: list[Rows]
    """Each starts with its header."""
    notes: list[str]
    """What the figures show."""
    warnings: Sequence[str] = ()
    """Why the figures may mislead. They stand above the tables."""
    legend: Sequence[str] = ()
    """What the columns and marks mean."""
    paper: PaperTable | None = None


def describe_rules(options: Options) -> str:
    return ", ".join(f"{name}={format_value(value)}" for name, value in options.items()) or "no options"


def describe_deal_list(spec: str, count: int) -> str:
    suite = {f"1-{count}": "test", f"1000001-{1_000_000 + count}": "validation"}.get(spec)
    if suite and count <= 1_000_000:
        return f"{suite}:{count}"
    return f"{textwrap.shorten(spec[:200].replace(',', ', '), 60)} ({count:,})"


def percent_range(interval: Sequence[float], sign: str = "") -> str:
    return f"{percent(interval[0], sign)} to {percent(interval[1], sign)}"


def percent(share: float, sign: str = "") -> str:
    """Two decimals. A signed share gets more where it would otherwise pass for zero."""
    if not sign or share == 0:
        return f"{abs(share) if share == 0 else share:.2%}"
    return f"{share:+.{min(max(2, -math.floor(math.log10(abs(share) * 100))), 6)}%}"


def escaped(summary: Summary, escape: Callable[[str], str] = str) -> Summary:
    """With every text on one line and free of control codes, since names come from users' files."""

    def clean(texts: Sequence[str]) -> list[str]:
        return [escape(printable(text)) for text in texts]

    paper = summary.paper
    return Summary(
        heading=clean(summary.heading),
        tables=[list(map(clean, rows)) for rows in summary.tables],
        notes=clean(summary.notes),
        warnings=clean([f"Warning: {warning}" for warning in summary.warnings]),
        legend=clean(summary.legend),
        paper=paper and paper._replace(rows=list(map(clean, paper.rows)), key=clean(paper.key)),
    )


def laid_out(rows: Rows, style: str) -> str:
    """One table in a style of `tabulate`."""
    aligned = ["left"] + ["right"] * (len(rows[0]) - 1)
    return tabulate(rows[1:], rows[0], style, disable_numparse=True, colalign=aligned)


def split_to_fit(rows: Rows, fits: Callable[[Rows], bool]) -> list[Rows]:
    """The fewest tables that fit, with the first column in each and the others shared evenly."""
    others = range(1, len(rows[0]))
    parts = [rows]
    for count in range(2, len(others) + 1):
        if all(map(fits, parts)):
            break
        places = [[0, *part] for part in np.array_split(others, count)]
        parts = [[[row[place] for place in part] for row in rows] for part in places]
    return parts


def as_text(summary: Summary) -> str:
    """No wider than the screen."""
    summary = escaped(summary)
    tables = [[table] for rows in summary.tables for table in _on_screen(rows)]
    above = [list(map(_as_paragraph, lines)) for lines in (summary.heading, summary.warnings)]
    below = [list(map(_as_paragraph, lines)) for lines in (summary.notes, summary.legend)]
    return "\n\n".join("\n".join(lines) for lines in (*above, *tables, *below) if lines)


def _as_paragraph(text: str) -> str:
    return wrapped(text, hanging="  ")


def _on_screen(rows: Rows) -> list[str]:
    width = screen_width()

    def fits(part: Rows) -> bool:
        return max(map(len, laid_out(part, "simple").splitlines())) <= width

    widest_cell = width // 2 - _COLUMN_PADDING
    folded = [[cell if len(cell) <= widest_cell else textwrap.fill(cell, widest_cell) for cell in row] for row in rows]
    return [laid_out(part, "simple") for part in split_to_fit(folded, fits)]


def as_html(summary: Summary) -> str:
    return render("summary.html", summary=summary)
