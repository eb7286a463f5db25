"""The HTML report: tables, charts, the deals worth a look, and replays of a few."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from solitaire_agents.evaluation import remarks, table
from solitaire_agents.evaluation.contenders import contenders_in
from solitaire_agents.evaluation.figures import Figures
from solitaire_agents.evaluation.report_gains import gains_chart
from solitaire_agents.evaluation.report_replays import one_replay, telling_replays
from solitaire_agents.playing.arena import Arena
from solitaire_agents.playing.outcomes import Entry
from solitaire_agents.search.solution import WON
from solitaire_agents.solvers.verdicts import LETTERS
from solitaire_agents.support import charts
from solitaire_agents.support.pages import render
from solitaire_agents.support.progress import progress_bar
from solitaire_agents.support.stored import versions
from solitaire_agents.support.tables import describe_rules
from solitaire_envs.jit.compiling import Array

_LISTED_DEALS = 40
_MOST_GAMES_IN_DETAIL = 4  # beyond that, each game has one bare replay, so that the page stays small and quick
_MOST_MOVES = 15_000  # in all those replays together
_MOST_GAMES_NAMED = 3  # in a curve's caption


@dataclass(frozen=True, eq=False)
class GameReport:
    """One game's part of a report."""

    figures: Figures
    """The content of `evaluate --json`."""
    arena: Arena
    deals: Array
    verdicts: Array
    """The solver's letter for each deal."""
    entries: Sequence[Entry]

    @property
    def baseline(self) -> Entry:
        return next(entry for entry in self.entries if entry.name == remarks.baseline_of(self.figures))

    @property
    def winnable(self) -> Array:
        return self.verdicts == LETTERS[WON]


def report_page(games: Sequence[GameReport], mean: Figures | None) -> str:
    """`mean` is that of several games, and None for one."""
    # A run that played every game has one learning curve, which is drawn once.
    shared_runs = _trainings(mean) if mean else {}
    suite = mean and {
        "summary": table.summarise_suite([game.figures for game in games], mean),
        "gains": gains_chart([game.figures for game in games], mean),
        "curves": _learning_curves(shared_runs),
    }
    with progress_bar() as bar:
        sections = [
            _section(game, shared_runs, len(games)) for game in bar.track(games, description="writing the report")
        ]
    return render("report.html", title="solitaire-rl evaluation", suite=suite, sections=sections, versions=versions())


def _section(game: GameReport, drawn_above: Mapping[str, Figures], game_count: int) -> dict[str, Any]:
    def listing(label: str, chosen: Array) -> dict[str, Any]:
        return {"label": label, "count": int(chosen.sum()), "first": game.deals[chosen][:_LISTED_DEALS].tolist()}

    rates = [(each.name, each.rate.value, each.rate.interval()) for each in contenders_in(game.figures)]
    runs = {name: run for name, run in _trainings(game.figures).items() if name not in drawn_above}
    won = {entry.name: entry.outcomes["won"] for entry in game.entries}
    pairs = [(name, game.baseline.name) for name in won if name != game.baseline.name]
    if game_count <= _MOST_GAMES_IN_DETAIL:
        replays = telling_replays(game.arena, game.deals, game.entries, game.baseline, game.winnable)
    else:
        replays = one_replay(game.arena, game.deals, game.entries, _MOST_MOVES // game_count)
    return {
        "name": game.figures["game"],
        "title": game.arena.game.title,
        "summary": table.summarise(game.figures),
        "intervals": charts.intervals(rates),
        "curves": _learning_curves(runs),
        "disagreements": [
            listing(f"Won by {winner}, lost by {loser}", won[winner] & ~won[loser])
            for pair in pairs
            for winner, loser in (pair, pair[::-1])
        ],
        "missed": [listing(name, game.winnable & ~won[name]) for name in won if game.winnable.any()],
        "replays": replays,
    }


def _trainings(figures: Figures) -> dict[str, Figures]:
    return {each["policy"]: each["training"] for each in figures["results"] if each["training"]}


def _learning_curves(runs: Mapping[str, Figures]) -> dict[str, Any]:
    """Runs share a chart only if they were validated on the same terms, which are also those of its heuristic."""
    by_terms: dict[tuple[str, float | None], dict[str, Figures]] = defaultdict(dict)
    for name, run in runs.items():
        if len(run["curve"]) > 1:
            by_terms[_terms_of(run), run["heuristic_win_rate"]][name] = run
    drawn = []
    for (terms, level), alike in by_terms.items():
        panels = charts.curve_panels({name: run["curve"] for name, run in alike.items()}, level)
        drawn.append(
            {"terms": terms, "panels": panels, "yardstick": None if level is None else f"heuristic: {level:.2%}"}
        )
    single_points = {name: run["curve"][0] for name, run in runs.items() if len(run["curve"]) == 1}
    return {"charts": drawn, "single_points": single_points}


def _terms_of(run: Figures) -> str:
    """The games, rules and deals on which a curve was measured. A run may have trained on more games."""
    names = run["curve_games"] or [run["game"]]
    games = ", ".join(names) if len(names) <= _MOST_GAMES_NAMED else f"the mean of {len(names):,} games"
    rules = f" ({describe_rules(run['options'])})" if run["options"] else ""
    return f"Measured in {games}{rules}, on {run['curve_deals'] or 'validation deals'}"
