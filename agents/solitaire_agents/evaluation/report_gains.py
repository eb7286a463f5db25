"""A report's picture of several games: what each contender gains over the baseline, game by game."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from solitaire_agents.evaluation import remarks
from solitaire_agents.evaluation.contenders import contenders_in
from solitaire_agents.evaluation.figures import Figures
from solitaire_agents.support import charts
from solitaire_agents.support.statistics import Estimate
from solitaire_agents.support.tables import percent, percent_range

_MEAN = 0  # the row above the games


def gains_chart(games: Sequence[Figures], mean: Figures) -> dict[str, Any] | None:
    """A column for each contender, the best first. Its training games are the first rows."""
    rows = [mean, *games]
    gains: dict[tuple[int, str], Estimate] = {}
    trained = set()
    for row, figures in enumerate(rows):
        for contender in contenders_in(figures):
            if contender.gain:
                gains[row, contender.name] = contender.gain
                if row != _MEAN and any(result["trained_on"] for result in contender.results):
                    trained.add((row, contender.name))
    if not gains:
        return None
    names = list(dict.fromkeys(name for _, name in gains))
    bars = charts.gain_bars({key: (gain.value, gain.interval()) for key, gain in gains.items()})

    def cell(row: int, name: str) -> dict[str, Any] | None:
        if (gain := gains.get((row, name))) is None:
            return None
        return bars[row, name] | {
            "points": f"{100 * gain.value:+.1f}",
            "title": f"{name}: {percent(gain.value, '+')} ({percent_range(gain.interval(), '+')})",
            "trained": (row, name) in trained,
        }

    def place(row: int) -> tuple[bool, bool, float]:
        best = row, names[0]
        return row != _MEAN, best not in trained, -gains[best].value if best in gains else np.inf

    shown = [row for row in range(len(rows)) if row != _MEAN or mean["comparisons"]]
    return {
        "baseline": " or ".join(dict.fromkeys(map(remarks.baseline_of, games))),
        "policies": names,
        "marks_training": bool(trained),
        "rows": [
            {
                "name": rows[row].get("game", "mean"),
                "is_mean": row == _MEAN,
                "cells": [cell(row, each) for each in names],
            }
            for row in sorted(shown, key=place)
        ],
    }
