"""An evaluation's figures as tables, for the terminal, notebooks, papers and the report."""

from collections.abc import Sequence

from solitaire_agents.evaluation import marks, paper_table, remarks
from solitaire_agents.evaluation.contenders import Contender, contenders_in, policies_in
from solitaire_agents.evaluation.figures import Figures
from solitaire_agents.evaluation.marks import marks_of, with_marks
from solitaire_agents.support.tables import Rows, Summary, describe_deal_list, describe_rules, percent, percent_range

_COUNTS = {"truncated": "at cap", "resigned": "resigned", "no_row": "no row", "illegal": "illegal"}


def summarise(figures: Figures) -> Summary:
    """One game's tables."""
    heading = [
        f"{figures['env_id']}, rules: {describe_rules(figures['options'])}",
        f"Deals {_deals(figures)}, at most {figures['max_episode_steps']} steps a game, seed {figures['seed']}. "
        "Intervals are 95%.",
    ]
    used = marks_of(figures["results"])
    paper = paper_table.of_one_game(figures)
    return Summary(
        heading,
        [_wins(figures, "win rate", marked=marks.OF_TRAINING), _details(figures)],
        remarks.on_one_game(figures),
        remarks.warnings_of([figures]),
        [*marks.legend_of(mark for mark in used if mark in marks.OF_TRAINING), *remarks.legend_of_one_game(figures)],
        paper._replace(key=[*paper.key, *marks.legend_of(used)]),
    )


def summarise_suite(games: Sequence[Figures], mean: Figures) -> Summary:
    """The mean of the games' win rates, how the games ended, and a table of game by contender."""
    legend = marks.legend_of(marks_of([result for figures in games for result in figures["results"]]))
    tables = [_by_game(games, mean)]
    if mean["results"]:
        tables = [_wins(mean, "mean win rate"), *_endings(mean), *tables]
        meaning = "mean win rate: every game has the same weight. Only a policy that played them all has one."
        legend = [meaning, *remarks.legend_of_endings(mean["results"]), *legend]
    return Summary(
        [f"Win rates in {len(games)} games, seed {games[0]['seed']}. Intervals are 95%."],
        tables,
        remarks.on_several_games(games, mean),
        remarks.warnings_of(games),
        [*legend, *remarks.legend_of_several_games(games)],
        paper_table.of_several_games(games, mean),
    )


def _deals(figures: Figures) -> str:
    return describe_deal_list(figures["deals"], figures["results"][0]["episodes"])


def _ranked(figures: Figures) -> list[Contender]:
    """The best first, and each method's seeds below their mean."""
    policies = {each.name: each for each in policies_in(figures)}
    rows = []
    for each in contenders_in(figures):
        seeds = [policies[result["policy"]] for result in each.results] if each.is_method else []
        rows += [each, *seeds]
    return rows


def _ranked_results(figures: Figures) -> list[Figures]:
    return [result for each in contenders_in(figures) for result in each.results]


def _wins(figures: Figures, rate: str, marked: str = "") -> Rows:
    rows = [["policy", "wins", "deals", rate, "interval", f"vs {remarks.baseline_of(figures)}", "paired interval", "p"]]
    for each in _ranked(figures):
        name = with_marks(each.name, (mark for mark in marks_of(each.results) if mark in marked))
        counts = ["" if each.is_method else _count(each.results[0][key]) for key in ("wins", "episodes")]
        rows.append([name, *counts, percent(each.rate.value), percent_range(each.rate.interval()), *_versus(each)])
    return rows


def _versus(contender: Contender) -> list[str]:
    if contender.gain is None:
        return ["baseline", "", ""]
    p_value = "" if contender.p_value is None else remarks.format_p_value(contender.p_value)
    return [percent(contender.gain.value, "+"), percent_range(contender.gain.interval(), "+"), p_value]


def _count(count: int | None) -> str:
    return "?" if count is None else f"{count:,}"


def _endings(mean: Figures) -> list[Rows]:
    """No table if every game was played to its end."""
    results = _ranked_results(mean)
    keys = [key for key in _COUNTS if any(result[key] for result in results)]
    rows = [[result["policy"], *(_count(result[key]) for key in keys)] for result in results]
    return [[["in all games", *map(_COUNTS.__getitem__, keys)], *rows]] if keys else []


def _details(figures: Figures) -> Rows:
    results = _ranked_results(figures)
    is_shown = {
        "resigned": any(result["resigned"] for result in results),
        "no row": any(result["no_row"] for result in results),
        "illegal": figures["on_illegal"] != "raise",
        "sample": any("sample" in result["settings"] for result in results),
        "of winnable": figures["ceiling"] is not None,
    }
    rows = list(map(_details_of, results))
    header = [column for column in rows[0] if is_shown.get(column, True)]
    return [header, *([row[column] for column in header] for row in rows)]


def _details_of(result: Figures) -> dict[str, str]:
    settings = result["settings"]
    seconds = result["seconds_per_game"]
    share = result["share_of_winnable"]

    def switch(key: str) -> str:
        if not settings:
            return "?"
        return "yes" if settings.get(key) else "no"

    return {
        "policy": result["policy"],
        "cards cleared": _mean(result["cards_cleared"]),
        "moves": _mean(result["moves"]),
        **{column: _count(result[key]) for key, column in _COUNTS.items()},
        "ms a game": "?" if seconds is None else f"{seconds * 1e3:,.{3 if seconds < 1 else 0}f}",
        "encoding": str(settings.get("encoding", "?")),
        "mask_repeats": switch("mask_repeats"),
        "sample": switch("sample"),
        "of winnable": "" if share is None else percent(share),
    }


def _mean(mean: Figures) -> str:
    return f"{mean['mean']:.2f}" + (f" ± {mean['ci95'][1] - mean['mean']:.2f}" if mean["ci95"] else "")


def _by_game(games: Sequence[Figures], mean: Figures) -> Rows:
    by_game = [{each.name: each for each in contenders_in(figures)} for figures in games]
    names = [*(each.name for each in contenders_in(mean)), *(name for row in by_game for name in row)]
    columns = [["game", *(figures["game"] for figures in games)], ["deals", *map(_deals, games)]]
    columns += [_column(name, [row.get(name) for row in by_game]) for name in dict.fromkeys(names)]
    ceilings = [remarks.ceiling_range(figures["ceiling"]) if figures["ceiling"] else "" for figures in games]
    if any(ceilings):
        columns.append(["ceiling", *ceilings])
    return list(map(list, zip(*columns, strict=True)))


def _column(name: str, cells: list[Contender | None]) -> list[str]:
    """A mark that all the cells have stands once, in the header."""
    everywhere = marks_of([result for cell in cells if cell for result in cell.results], all)

    def text(cell: Contender) -> str:
        own = "".join(mark for mark in marks_of(cell.results) if mark not in everywhere)
        return f"{own} {percent(cell.rate.value)} ({100 * cell.rate.low:.2f}-{100 * cell.rate.high:.2f})".strip()

    return [with_marks(name, everywhere), *(text(cell) if cell else "" for cell in cells)]
