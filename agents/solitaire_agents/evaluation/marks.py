"""The signs beside a score that say how it came about."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from solitaire_agents.evaluation.figures import Figures

MASK_REPEATS = "moves that would repeat an earlier position were taken out of the mask"
SAMPLE = "the policy drew its moves at random by its scores, and did not always take the best"


class _Mark(NamedTuple):
    meaning: str
    applies: Callable[[Figures], object]
    """To one policy's result in one game."""


def has_unknown_history(result: Figures) -> bool:
    """Whether a trained policy's file leaves open if it learned this game."""
    return bool(result["training"]) and not (result["trained_on"] or result["held_out"])


_MARKS = {
    "•": _Mark("The policy trained on this game", lambda result: result["trained_on"]),
    "?": _Mark("Its file does not record whether it trained on this game", has_unknown_history),
    "†": _Mark(f"Played with mask_repeats, so {MASK_REPEATS}", lambda result: result["settings"].get("mask_repeats")),
    "‡": _Mark(f"Played with sample, so {SAMPLE}", lambda result: result["settings"].get("sample")),
}
OF_TRAINING = "•?"


def marks_of(results: Sequence[Figures], among: Callable[[Iterable[object]], bool] = any) -> list[str]:
    """Those that apply to `any` of the results, or to `all`."""
    return [sign for sign, mark in _MARKS.items() if among(map(mark.applies, results))]


def with_marks(name: str, marks: Iterable[str]) -> str:
    return f"{name} {''.join(marks)}".rstrip(" ")


def legend_of(marks: Iterable[str]) -> list[str]:
    return [f"{sign} {_MARKS[sign].meaning}." for sign in marks]
