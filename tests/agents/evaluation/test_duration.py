"""A long evaluation says how long."""

from solitaire_agents import load_policy
from solitaire_agents.evaluation.duration import forecast
from solitaire_agents.policies.specs import BUILT_IN
from solitaire_envs.registry import find_game

SPIDER = find_game("spider")


def said(spec, deals, workers=1):
    return forecast([(SPIDER, load_policy(spec, SPIDER), deals)], workers)


def test_the_forecast_follows_the_deals_and_the_workers():
    assert said("heuristic", 10_000) is None
    assert "1,000,000 games to play, which takes roughly 8 minutes on one core." in said("heuristic", 10**6)
    assert "roughly 2 minutes on 4 cores" in said("heuristic", 10**6, workers=4)
    assert "roughly 10 hours" in said("heuristic", 10**8)
    assert all(said(spec, 10**7) for spec in BUILT_IN)


def test_a_policy_of_unknown_speed_is_named_and_not_guessed():
    specs = "heuristic", "search,nodes=9999", max
    work = [(SPIDER, load_policy(spec, SPIDER), 10**6) for spec in specs]
    assert "roughly 8 minutes on one core, plus the time of search,nodes=9999, max." in forecast(work, 1)


def test_a_long_evaluation_says_so_before_its_first_game(cli, tmp_path):
    (tmp_path / "failing.py").write_text("def policy(observations, masks):\n    raise ValueError\n")
    printed = cli("evaluate", "golf", "--policy", "failing.py:policy", "--deals", "test", status=2)
    assert printed.startswith("2,000,000 games to play, which takes roughly 3 minutes on one core, plus the time of")
