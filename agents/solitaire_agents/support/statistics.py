"""95% intervals and tests for win rates on shared deals."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import optimize, stats

from solitaire_envs.jit.compiling import Array

Interval: TypeAlias = tuple[float, float]

SIGNIFICANCE = 0.05
_SHARED_LUCK_PRIOR = 0.25
"""The weight, in deals, of the assumption that a deal has the same outcome in every game."""
_Z = stats.norm.ppf(1 - SIGNIFICANCE / 2)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def interval(self) -> list[float]:
        return [self.low, self.high]


def wilson(wins: int, deals: int) -> Interval:
    low, high = stats.binomtest(wins, deals).proportion_ci(method="wilson")
    return float(low), float(high)


def mean_interval(values: Array) -> Interval | None:
    """Student's interval, which one value cannot give."""
    if len(values) < 2:
        return None
    mean, margin = values.mean(), stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return float(mean - margin), float(mean + margin)


class Paired(NamedTuple):
    """Two policies on the same deals. Only the deals that just one of them won tell them apart."""

    only_first: int
    only_second: int
    deals: int

    @classmethod
    def of(cls, first_won: Array, second_won: Array) -> "Paired":
        return cls(int((first_won & ~second_won).sum()), int((second_won & ~first_won).sum()), len(first_won))

    def difference(self) -> float:
        return (self.only_first - self.only_second) / self.deals

    def p_value(self) -> float:
        """McNemar's exact test."""
        disagreements = self.only_first + self.only_second
        return float(stats.binomtest(self.only_first, disagreements).pvalue) if disagreements else 1.0

    def interval(self) -> Interval:
        """Tango's score interval (1998), which stays sound when few deals disagree, or none.

        It reaches to zero whenever the exact test, which is the stricter, cannot rule that out. So the two agree.
        """
        low, high = -Paired(self.only_second, self.only_first, self.deals)._upper_bound(), self._upper_bound()
        return (low, high) if self.p_value() < SIGNIFICANCE else (min(low, 0.0), max(high, 0.0))

    def _upper_bound(self) -> float:
        first, second, deals = self

        def slack(difference: float) -> float:
            # The likeliest share of deals won only by the second policy, given this difference.
            linear = (2 * deals - first + second) * difference - first - second
            share = (math.sqrt(max(linear**2 + 8 * deals * second * difference * (1 - difference), 0)) - linear) / (
                4 * deals
            )
            variance = deals * (2 * share + difference * (1 - difference))
            return first - second - deals * difference + _Z * math.sqrt(max(variance, 0))

        return 1.0 if first == deals else float(optimize.brentq(slack, self.difference() + 1e-12, 1))

    def deals_needed(self) -> int | None:
        """Roughly how many deals would show the observed difference, with 80% power. None if there is none."""
        difference, disagreeing = self.difference(), (self.only_first + self.only_second) / self.deals
        if difference == 0:
            return None
        spread = _Z * math.sqrt(disagreeing) + stats.norm.ppf(0.8) * math.sqrt(disagreeing - difference**2)
        needed = max((spread / difference) ** 2, 1.5 * self.deals, 6 / disagreeing)
        return int(float(f"{needed:.2g}"))


def mean_rate(won: Sequence[Array], deals: Sequence[Array]) -> Estimate:
    """The mean of some games' win rates. Each game has an array of wins, and one of the deals' numbers."""
    if len(won) == 1:
        return Estimate(float(won[0].mean()), *wilson(int(won[0].sum()), len(won[0])))
    estimate, _ = _over_games(won, deals, lowest=0, padding=2)
    return estimate


def mean_difference(first: Sequence[Array], second: Sequence[Array], deals: Sequence[Array]) -> tuple[Estimate, float]:
    """The paired difference between two policies' `mean_rate`, and its p-value."""
    if len(deals) == 1:
        paired = Paired.of(first[0], second[0])
        return Estimate(paired.difference(), *paired.interval()), paired.p_value()
    gains = [ours.astype(np.int8) - theirs for ours, theirs in zip(first, second, strict=True)]
    return _over_games(gains, deals, lowest=-1, padding=1)


def _over_games(scores: Sequence[Array], deals: Sequence[Array], lowest: int, padding: int) -> tuple[Estimate, float]:
    """The mean of the games' mean scores, which lie from `lowest` to 1, and the p-value of its being zero.

    The games are fixed and the deals are the sample. One number gives the same shuffle in several games, so a deal's
    residuals are added over the games before they are squared. As in the adjusted Wald interval, `padding` imagined
    deals at each end keep the interval sound where few games are won or none. Such a deal has its score in as large a
    share of the games as tend to go alike.
    """
    _, clusters = np.unique(np.concatenate(deals), return_inverse=True)
    share = _share_alike(scores, clusters)
    sizes = np.array([len(each) + 2 * padding * share for each in scores])
    centres = np.array([each.sum() + padding * share * (lowest + 1) for each in scores]) / sizes
    residuals = [(each - centre) / size for each, centre, size in zip(scores, centres, sizes, strict=True)]
    by_deal = np.bincount(clusters, np.concatenate(residuals))
    imagined = padding * sum((share * ((end - centres) / sizes).sum()) ** 2 for end in (lowest, 1))
    value = float(np.mean([each.mean() for each in scores]))
    if (freedom := len(by_deal) - 1) == 0:
        return Estimate(value, float(lowest), 1.0), 1.0
    error = math.sqrt((np.square(by_deal).sum() + imagined) * len(by_deal) / freedom) / len(scores)
    middle = float(np.mean(centres))
    margin = float(stats.t.ppf(0.975, freedom)) * error
    estimate = Estimate(value, max(middle - margin, lowest), min(middle + margin, 1.0))
    return estimate, float(2 * stats.t.sf(abs(middle) / error, freedom))


def _share_alike(scores: Sequence[Array], clusters: Array) -> float:
    """The variance of the mean, as a share of what it would be if a deal went alike in all games.

    That is 1 for variants of one game, and 1 / games for unrelated ones. Few wins cannot tell, so it then tends to 1.
    """
    residuals = [(each - each.mean()) / len(each) for each in scores]
    variance = np.square(np.bincount(clusters, np.concatenate(residuals))).sum()
    if_alike = sum(map(np.linalg.norm, residuals)) ** 2
    prior = _SHARED_LUCK_PRIOR * sum(1 / len(each) for each in scores) ** 2
    return max(float((variance + prior) / (if_alike + prior)), 1 / len(scores))


def over_seeds(estimates: Sequence[Sequence[Estimate]], residuals: Array) -> Estimate:
    """The mean of a table of estimates, where both the seeds and the deals are samples. It is not clipped to a range.

    A row belongs to a seed of one method, and a column to a seed of the method that it is compared with, if any.
    `residuals` has a row for each estimate: its scores on the deals, less their mean.

    The variances due to the seeds and to the deals are added, which errs on the wide side, with Welch's degrees of
    freedom. That due to the deals is what a single run's interval implies, less what averaging the runs removes. So
    identical runs get the interval of each.
    """
    values, lows, highs = np.moveaxis(np.array(estimates), 2, 0)
    seed_means = [means for means in (values.mean(axis=1), values.mean(axis=0)) if len(means) > 1]
    seed_variances = np.array([means.var(ddof=1) / len(means) for means in seed_means])
    uncertainty = (seed_variances**2 / [len(means) - 1 for means in seed_means]).sum()
    variance_alone = np.square(residuals).mean()
    variance_kept = np.square(residuals.mean(axis=0)).mean() / variance_alone if variance_alone else 1.0

    def margin(single_margins: Array) -> float:
        variance = seed_variances.sum() + variance_kept * np.square(single_margins / _Z).mean()
        freedom = variance**2 / uncertainty if uncertainty else math.inf
        return float(stats.t.ppf(0.975, max(freedom, 1)) * math.sqrt(variance))

    below = margin(values - lows)
    above = margin(highs - values)
    mean = float(values.mean())
    return Estimate(mean, round(mean - below, 12), round(mean + above, 12))  # a bound of zero must stay zero
