"""How policies did on some puzzles: as figures, and as tables."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from solitaire_agents.evaluation.remarks import format_p_value, on_usage
from solitaire_agents.puzzles.puzzle import FINISH, Puzzle
from solitaire_agents.support.statistics import Paired, wilson
from solitaire_agents.support.stored import FORMAT, versions
from solitaire_agents.support.tables import Rows, Summary, as_text, percent, percent_range
from solitaire_envs.jit.compiling import Array

GREEDY, RANDOM = "greedy", "random"

_LEGEND = (
    f"{GREEDY}: the first move that clears a card, or else deal. Long puzzles are chosen so that it fails them.",
    f"{RANDOM}: legal moves at random.",
)


class Answer(NamedTuple):
    solved: bool
    reply: str
    usage: Mapping[str, int]


@dataclass(frozen=True, repr=False)
class Scores:
    puzzles: Sequence[Puzzle]
    digest: str
    """Of the puzzles. Scores with the same one can be compared."""
    seed: int
    answers: Mapping[str, Sequence[Answer]]
    settings: Mapping[str, Mapping[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        """The content of `puzzles --json`."""
        head = {"format": FORMAT, "puzzles": len(self.puzzles), "digest": self.digest, "seed": self.seed}
        return head | {"results": list(map(self._result, self.answers)), "versions": versions()}

    def _result(self, name: str) -> dict[str, Any]:
        solved = self._solved(name)
        paired = Paired.of(solved, self._solved(GREEDY))
        usage: Counter[str] = sum((Counter(answer.usage) for answer in self.answers[name]), Counter())
        return {
            "policy": name,
            "settings": self.settings.get(name, {}),
            **_rate(solved),
            "against_greedy": {
                "difference": paired.difference(),
                "ci95": list(paired.interval()),
                "p_value": paired.p_value(),
            },
            "by_length": {grade: _rate(solved[rows]) for grade, rows in self._groups(_grade).items()},
            "by_game": {game: _rate(solved[rows]) for game, rows in self._groups(_game).items()},
            "usage": dict(usage) or None,
            "scores": solved.astype(int).tolist(),
            "replies": [answer.reply for answer in self.answers[name]],
        }

    def _solved(self, name: str) -> Array:
        return np.array([answer.solved for answer in self.answers[name]])

    def _groups(self, group_of: Callable[[Puzzle], tuple[Any, str]]) -> dict[str, list[int]]:
        """The indices of the puzzles under each title, in the order of the keys."""
        groups = defaultdict(list)
        for index, puzzle in enumerate(self.puzzles):
            groups[group_of(puzzle)].append(index)
        return {title: rows for (_, title), rows in sorted(groups.items())}

    def __repr__(self) -> str:
        figures = self.to_dict()
        results = sorted(figures["results"], key=lambda result: -result["rate"])
        heading = [f"{len(self.puzzles):,} puzzles ({self.digest[:12]}), seed {self.seed}. Intervals are 95%."]
        tables = [_overall(results), _by(results, "by_game", "game"), _by(results, "by_length", "kind")]
        return as_text(Summary(heading, tables, list(on_usage(figures)), legend=_LEGEND))


def _grade(puzzle: Puzzle) -> tuple[int, str]:
    return (puzzle["length"], f"finish in {puzzle['length']}") if puzzle["kind"] == FINISH else (0, puzzle["kind"])


def _game(puzzle: Puzzle) -> tuple[str, str]:
    return puzzle["name"], puzzle["name"]


def _rate(solved: Array) -> dict[str, Any]:
    count = int(solved.sum())
    interval = list(wilson(count, len(solved)))
    return {"puzzles": len(solved), "solved": count, "rate": count / len(solved), "ci95": interval}


def _overall(results: Sequence[Mapping[str, Any]]) -> Rows:
    rows = [["policy", "solved", "rate", "interval", f"vs {GREEDY}", "paired interval", "p"]]
    for each in results:
        gain = each["against_greedy"]
        versus = [percent(gain["difference"], "+"), percent_range(gain["ci95"], "+"), format_p_value(gain["p_value"])]
        rate = [f"{each['solved']:,}", percent(each["rate"]), percent_range(each["ci95"])]
        rows.append([each["policy"], *rate, *(["baseline", "", ""] if each["policy"] == GREEDY else versus)])
    return rows


def _by(results: Sequence[Mapping[str, Any]], key: str, title: str) -> Rows:
    def cell(rate: Mapping[str, Any]) -> str:
        low, high = rate["ci95"]
        return f"{rate['rate']:.1%} ({100 * low:.1f}-{100 * high:.1f})"

    rows = [[title, "puzzles", *(each["policy"] for each in results)]]
    for group, first in results[0][key].items():
        rows.append([group, f"{first['puzzles']:,}", *(cell(each[key][group]) for each in results)])
    return rows
