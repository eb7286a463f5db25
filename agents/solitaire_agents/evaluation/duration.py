"""Roughly how long an evaluation will take, said before it starts."""

from collections.abc import Iterable
from typing import NamedTuple

from solitaire_agents.policies.policy import Policy
from solitaire_envs.core.cards import DECK
from solitaire_envs.core.game import Game


class _Milliseconds(NamedTuple):
    """Of processor time for a deal, in a typical game, on the machine of docs/speed.md."""

    one_deck: float
    two_decks: float


_COSTS = {
    "random": _Milliseconds(0.3, 0.6),
    "heuristic": _Milliseconds(0.2, 0.5),
    "generalist": _Milliseconds(4, 12),
    "search": _Milliseconds(35, 45),
    "pretrained": _Milliseconds(20, 40),
    "pretrained+search": _Milliseconds(120, 200),
}
_MINUTE = 60
_UNITS = {"days": 24 * 60 * _MINUTE, "hours": 60 * _MINUTE, "minutes": _MINUTE}


def forecast(work: Iterable[tuple[Game, Policy, int]], workers: int) -> str | None:
    """A sentence, unless the built-in policies will be done in two minutes. `work` has each policy's deals to play."""
    seconds = 0.0
    total = 0
    untimed: dict[str, None] = {}
    for game, policy, deals in work:
        total += deals
        if cost := _cost_of(policy):
            seconds += deals * (cost.two_decks if len(game.deck) > DECK else cost.one_deck) / 1000
        elif deals:
            untimed[policy.name] = None
    seconds /= workers
    unit = next((unit for unit, length in _UNITS.items() if seconds >= 2 * length), None)
    if unit is None:
        return None
    cores = "one core" if workers == 1 else f"{workers} cores"
    others = f", plus the time of {', '.join(untimed)}" if untimed else ""
    return (
        f"{total:,} games to play, which takes roughly {_rounded(seconds / _UNITS[unit]):,} {unit} on {cores}{others}. "
        "Fewer --deals or more --workers shorten it."
    )


def _cost_of(policy: Policy) -> _Milliseconds | None:
    """None for a user's policy, and for a search with another budget."""
    request = policy.loaded_as
    return _COSTS[request.spec.lower()] if request and policy.is_built_in and "nodes" not in request.settings else None


def _rounded(amount: float) -> int:
    """To one significant digit, since the estimate has no more."""
    return int(float(f"{amount:.1g}"))
