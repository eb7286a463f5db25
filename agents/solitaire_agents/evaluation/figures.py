"""The figures that follow from outcomes, as they stand in `--json`: for one game, and for the mean of several."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from solitaire_agents.playing.arena import Arena
from solitaire_agents.playing.outcomes import Entry
from solitaire_agents.policies.history import Training, trained_on
from solitaire_agents.search.solution import UNKNOWN, WON
from solitaire_agents.solvers.verdicts import LETTERS, NOT_COVERED
from solitaire_agents.support import statistics
from solitaire_agents.support.statistics import Estimate
from solitaire_envs.core.deals import describe_deals
from solitaire_envs.jit.compiling import Array

Figures: TypeAlias = Mapping[str, Any]
"""`Evaluation.to_dict()`, or a part of it."""

Side: TypeAlias = Sequence[str]
"""One policy, or the seeds of one method, by name."""

COUNTS = ("truncated", "resigned", "no_row", "illegal")
"""The fields of an outcome that a result adds up. One that its file did not record is None."""


class Wins(NamedTuple):
    """Who won which deal, in one game or several. A win rate is the mean of the games' win rates."""

    deals: list[Array]
    """For each game."""
    won: dict[str, list[Array]]
    """For each policy that played all the games: for each game, a bool for each deal."""

    def rate(self, policy: str) -> Estimate:
        return statistics.mean_rate(self.won[policy], self.deals)

    def rate_of_side(self, side: Side) -> float:
        return float(np.mean([each.mean() for policy in side for each in self.won[policy]]))

    def difference(self, policy: str, other: str) -> tuple[Estimate, float]:
        """With its p-value."""
        return statistics.mean_difference(self.won[policy], self.won[other], self.deals)

    def rate_over_seeds(self, side: Side) -> Estimate:
        estimates = [[self.rate(policy)] for policy in side]
        mean, low, high = statistics.over_seeds(estimates, np.array(list(map(self._residuals, side))))
        return Estimate(mean, max(low, 0.0), min(high, 1.0))

    def difference_over_seeds(self, side: Side, others: Side) -> Estimate:
        estimates = [[self.difference(policy, other)[0] for other in others] for policy in side]
        residuals = [self._residuals(one) - self._residuals(other) for one, other in itertools.product(side, others)]
        mean, low, high = statistics.over_seeds(estimates, np.array(residuals))
        return Estimate(mean, max(low, -1.0), min(high, 1.0))

    def _residuals(self, policy: str) -> Array:
        return np.concatenate([each - each.mean() for each in self.won[policy]])


def result(entry: Entry, arena: Arena, verdicts: Array) -> dict[str, Any]:
    recorded = entry.played.columns()
    is_learned = trained_on(entry.training, arena.game, arena.options)
    won = entry.outcomes["won"]
    winnable = verdicts == LETTERS[WON]
    return {
        "policy": entry.name,
        "policy_version": entry.version,
        "settings": dict(entry.settings),
        "episodes": len(won),
        **{name: int(recorded[name].sum()) if name in recorded else None for name in COUNTS},
        "wins": int(won.sum()),
        "win_rate": float(won.mean()),
        "ci95": list(statistics.wilson(int(won.sum()), len(won))),
        "seconds_per_game": entry.seconds_per_game,
        "share_of_winnable": float(won[winnable].mean()) if winnable.any() else None,
        "cards_cleared": _mean(entry.outcomes["cards_cleared"]),
        "moves": _mean(entry.outcomes["moves"]),
        "usage": dict(sorted(entry.played.usage.items())) or None,
        "group": entry.group,
        "training": _training(entry.training) if entry.training else None,
        "trained_on": [arena.game.name] if is_learned else [],
        "held_out": [arena.game.name] if is_learned is False else [],
    }


def _mean(values: Array) -> dict[str, Any]:
    interval = statistics.mean_interval(values.astype(np.float64))
    return {"mean": float(values.mean()), "ci95": interval and list(interval)}


def _training(training: Training) -> dict[str, Any]:
    return {
        "recipe": training.recipe,
        "seed": training.seed,
        "game": training.game,
        "options": dict(training.options),
        "curve": list(map(list, training.curve)),
        "curve_deals": training.curve_deals,
        "curve_games": list(training.curve_games),
        "heuristic_win_rate": training.heuristic_win_rate,
    }


def mean_result(results: Sequence[Figures], wins: Wins) -> dict[str, Any]:
    """One policy's `result` over several games. Counts are added, and every game has the same weight in a mean."""

    def total(key: str) -> int | None:
        counts = [each[key] for each in results]
        return None if None in counts else sum(counts)

    def shared(values: list[Any]) -> Any:
        return values[0] if all(value == values[0] for value in values) else None

    first = results[0]
    rate = wins.rate(first["policy"])
    seconds = [each["seconds_per_game"] for each in results]
    settings = {key: shared([each["settings"].get(key) for each in results]) for key in first["settings"]}
    usage: Counter[str] = sum((Counter(each["usage"]) for each in results), Counter())
    return {
        "policy": first["policy"],
        "policy_version": shared([each["policy_version"] for each in results]),
        "settings": {key: value for key, value in settings.items() if value is not None},
        **{key: total(key) for key in ("episodes", *COUNTS, "wins")},
        "win_rate": rate.value,
        "ci95": rate.interval(),
        "seconds_per_game": None if None in seconds else float(np.mean(seconds)),
        "share_of_winnable": None,
        **{
            key: {"mean": float(np.mean([each[key]["mean"] for each in results])), "ci95": None}
            for key in ("cards_cleared", "moves")
        },
        "usage": dict(sorted(usage.items())) or None,
        "group": first["group"],
        "training": shared([each["training"] for each in results]),
        **{key: [game for each in results for game in each[key]] for key in ("trained_on", "held_out")},
    }


def comparisons(wins: Wins, entries: Sequence[Entry], baseline: str, sides: Sequence[Side]) -> dict[str, Any]:
    """The best against the runner-up, all against the baseline, and the best of the `sides` against the others."""
    best, *others = sorted(sides_among(entries), key=wins.rate_of_side, reverse=True)
    complete = [side for side in sides if set(side) <= wins.won.keys()]
    ranked = sorted(complete, key=wins.rate_of_side, reverse=True)
    return {
        "best": _head_to_head(wins, best, others[0]) if others else None,
        "comparisons": [_comparison(wins, entry.name, baseline) for entry in entries if entry.name != baseline],
        "head_to_head": [_head_to_head(wins, ranked[0], other) for other in ranked[1:]],
        "recipes": [_method(wins, runs, baseline) for runs in seeds_of_methods(entries)],
    }


def _comparison(wins: Wins, policy: str, baseline: str) -> dict[str, Any]:
    difference, p_value = wins.difference(policy, baseline)
    paired = statistics.Paired.of(np.concatenate(wins.won[policy]), np.concatenate(wins.won[baseline]))
    is_open = len(wins.deals) == 1 and p_value >= statistics.SIGNIFICANCE
    return {
        "policy": policy,
        "baseline": baseline,
        "difference": difference.value,
        "ci95": difference.interval(),
        "p_value": p_value,
        "only_policy_won": paired.only_first,
        "only_baseline_won": paired.only_second,
        "deals_needed": paired.deals_needed() if is_open else None,
    }


def _head_to_head(wins: Wins, side: Side, others: Side) -> dict[str, Any]:
    p_value: float | None = None
    if len(side) == len(others) == 1:
        difference, p_value = wins.difference(side[0], others[0])
    else:
        difference = wins.difference_over_seeds(side, others)
    return {
        "policies": list(side),
        "opponents": list(others),
        "difference": difference.value,
        "ci95": difference.interval(),
        "p_value": p_value,
    }


def seeds_of_methods(entries: Sequence[Entry]) -> list[list[Entry]]:
    """The runs of each method: a declared group, or runs that differ only in their training seed. Each counts once."""
    methods: dict[Any, dict[Any, Entry]] = defaultdict(dict)
    for entry in entries:
        recipe = entry.training.recipe if entry.training else ""
        settings = repr(sorted(entry.settings.items()))
        run = (recipe, entry.training.seed, settings) if entry.training and recipe else entry.name
        if entry.group is not None:
            methods[entry.group].setdefault(run, entry)
        elif recipe:
            methods[recipe, settings].setdefault(run, entry)
    return [list(runs.values()) for runs in methods.values() if len(runs) > 1]


def sides_among(entries: Sequence[Entry]) -> list[Side]:
    """Each method as its seeds, and each other policy alone."""
    methods = [[entry.name for entry in runs] for runs in seeds_of_methods(entries)]
    seeds = set(itertools.chain.from_iterable(methods))
    return [*methods, *([entry.name] for entry in entries if entry.name not in seeds)]


def _method(wins: Wins, runs: Sequence[Entry], baseline: str) -> dict[str, Any]:
    side = [entry.name for entry in runs]
    rate = wins.rate_over_seeds(side)
    difference = wins.difference_over_seeds(side, [baseline])
    return {
        "group": runs[0].group,
        "policies": side,
        "seeds": [entry.training.seed if entry.training and entry.training.recipe else None for entry in runs],
        "win_rate": rate.value,
        "ci95": rate.interval(),
        "difference": difference.value,
        "difference_ci95": difference.interval(),
    }


def ceiling(deals: Array, verdicts: Array, hides_cards: bool) -> dict[str, Any] | None:
    covered = deals[verdicts != NOT_COVERED]
    if len(covered) == 0:
        return None
    counts = {verdict: int((verdicts == letter).sum()) for verdict, letter in LETTERS.items()}
    return {
        "deals": describe_deals(covered),
        **counts,
        "win_rate": [counts[WON] / len(covered), (counts[WON] + counts[UNKNOWN]) / len(covered)],
        "sees_hidden_cards": hides_cards,
    }
