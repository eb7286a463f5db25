"""Intervals and tests, against statsmodels and by simulation."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

from solitaire_agents.evaluation.figures import Wins
from solitaire_agents.support.statistics import Paired, mean_difference, mean_interval, mean_rate, wilson


def covers(interval, truth):
    return interval[0] <= truth <= interval[1]


@pytest.mark.parametrize(("wins", "deals"), [(0, 50), (50, 50), (1, 1), (1530, 100_000), (17, 20)])
def test_wilson(wins, deals):
    assert wilson(wins, deals) == pytest.approx(proportion_confint(wins, deals, method="wilson"), abs=1e-12)


@pytest.mark.parametrize(("first", "second"), [(0, 0), (0, 9), (100, 0), (30, 30), (12, 25)])
def test_mcnemar_and_the_paired_interval(first, second):
    paired = Paired(first, second, 100)
    assert paired.p_value() == pytest.approx(mcnemar([[0, first], [second, 0]], exact=True).pvalue)
    low, high = paired.interval()
    assert -1 <= low <= paired.difference() <= high <= 1 and low < high


def test_with_one_sided_disagreement_the_paired_interval_meets_wilsons():
    assert Paired(0, 0, 80).interval()[1] == pytest.approx(wilson(0, 80)[1])
    assert Paired(4, 0, 80).interval()[1] == pytest.approx(wilson(4, 80)[1])


@given(st.integers(0, 3000), st.floats(-2.6, 2.6), st.integers(1, 10**6))
@example(4, 2.0, 46)
@settings(max_examples=300)
def test_the_paired_interval_leaves_out_zero_exactly_when_p_is_small(disagreements, deviations, agreements):
    first = min(max(round((disagreements + deviations * disagreements**0.5) / 2), 0), disagreements)
    paired = Paired(first, disagreements - first, disagreements + agreements)
    assert covers(paired.interval(), 0) == (paired.p_value() >= 0.05)


def test_means():
    values = np.random.default_rng(0).exponential(size=30)
    assert mean_interval(values) == pytest.approx(DescrStatsW(values).tconfint_mean())
    assert mean_interval(values[:1]) is None


@pytest.mark.parametrize(("first", "second", "deals"), [(0.004, 0.002, 2000), (0.15, 0.01, 200), (0.2, 0.2, 50)])
@pytest.mark.slow
def test_coverage(first, second, deals):
    draws = np.random.default_rng(0).multinomial(deals, [first, second, 1 - first - second], 600).tolist()
    assert 0.925 <= np.mean([covers(Paired(a, b, deals).interval(), first - second) for a, b, _ in draws]) <= 0.985
    assert 0.925 <= np.mean([covers(wilson(a, deals), first) for a, _, _ in draws]) <= 0.985


@pytest.mark.parametrize("seed_spread", [0.0, 0.05])
@pytest.mark.slow
def test_coverage_over_seeds_and_deals(seed_spread):
    rng, hits = np.random.default_rng(0), []
    for _ in range(300):
        chances = 0.5 + rng.normal(0, seed_spread, (4, 1)) + rng.uniform(-0.3, 0.3, 300)
        won = {seed: [row] for seed, row in enumerate(rng.random((4, 300)) < chances)}
        hits.append(covers(Wins([np.arange(300)], won).rate_over_seeds(list(won)).interval(), 0.5))
    assert 0.925 <= np.mean(hits) < 1


@pytest.mark.parametrize(
    ("rates", "sizes", "shared_luck"),
    [
        (np.linspace(0.01, 0.95, 20), [200] * 20, 0.0),
        (np.linspace(0.01, 0.95, 20), [200] * 20, 0.7),
        (np.array([0.02, 0.3, 0.99]), [400, 30, 100], 0.5),
    ],
)
@pytest.mark.slow
def test_coverage_of_the_mean_over_games(rates, sizes, shared_luck):
    """With `shared_luck`, a deal that is easy in one game tends to be easy in the others."""
    rng = np.random.default_rng(0)
    deals = [np.arange(size) for size in sizes]
    hits = []
    for _ in range(400):
        common = rng.random(max(sizes))
        luck = [np.where(rng.random(size) < shared_luck, common[:size], rng.random(size)) for size in sizes]
        first = [each < rate for each, rate in zip(luck, rates, strict=True)]
        second = [each < rate / 2 for each, rate in zip(luck, rates, strict=True)]
        difference, p_value = mean_difference(first, second, deals)
        assert covers(difference.interval(), 0) == (p_value >= 0.05)
        rate = mean_rate(first, deals)
        hits.append([covers(rate.interval(), rates.mean()), covers(difference.interval(), rates.mean() / 2)])
    assert all(0.92 <= share <= 0.99 for share in np.mean(hits, axis=0))


@pytest.mark.parametrize(
    ("games", "rate", "shared_luck"), [(10, 0.01, 1.0), (10, 0.01, 0.9), (10, 0.01, 0.7), (10, 0.01, 0), (30, 0.004, 0)]
)
@pytest.mark.slow
def test_coverage_where_wins_are_rare_and_the_games_may_be_variants_of_one(games, rate, shared_luck):
    rng = np.random.default_rng(0)
    deals = [np.arange(100)] * games
    hits = []
    for _ in range(400):
        luck = np.where(rng.random((games, 100)) < shared_luck, rng.random(100), rng.random((games, 100)))
        first = list(luck < rate)
        difference, _ = mean_difference(first, list(luck < rate / 2), deals)
        hits.append([covers(mean_rate(first, deals).interval(), rate), covers(difference.interval(), rate / 2)])
    assert np.mean(hits, axis=0).min() >= 0.93


@pytest.mark.parametrize("wins", [0, 1, 30])
def test_copies_of_a_game_tell_no_more_than_the_game(wins):
    won = np.arange(100) < wins
    copies = mean_rate([won] * 10, [np.arange(100)] * 10)
    assert copies.interval() == pytest.approx(proportion_confint(wins, 100, method="agresti_coull"), abs=0.003)


@pytest.mark.parametrize("deals", [1, 2, 50])
@pytest.mark.parametrize("won", [False, True])
def test_the_mean_of_games_all_lost_or_all_won_has_a_width(deals, won):
    scores, numbers = [np.full(deals, won)] * 3, [np.arange(deals)] * 3
    value, low, high = mean_rate(scores, numbers)
    assert 0 <= low <= value == won <= high <= 1 and low < high
    assert mean_difference(scores, scores, numbers)[1] == 1


def test_the_deals_needed_usually_settle_the_question():
    needed = Paired(12, 8, 200).deals_needed()
    draws = np.random.default_rng(0).multinomial(needed, [0.06, 0.04, 0.9], 300).tolist()
    assert 0.68 <= np.mean([Paired(a, b, needed).p_value() < 0.05 for a, b, _ in draws]) <= 0.88
