"""The one table of an evaluation that a paper prints: a label for each method, and its seeds as their mean."""

import re
from collections.abc import Sequence

from solitaire_agents.evaluation import remarks
from solitaire_agents.evaluation.contenders import Contender, contenders_in
from solitaire_agents.evaluation.figures import Figures
from solitaire_agents.evaluation.marks import marks_of, with_marks
from solitaire_agents.policies.specs import after_prefix, split_settings
from solitaire_agents.support.tables import PaperTable, describe_deal_list

_FINE_INTERVAL = 0.005  # a narrower one needs a second decimal


def of_one_game(figures: Figures) -> PaperTable:
    """A row for each contender."""
    contenders = contenders_in(figures)
    labels = _labels(contenders)
    decimals = _decimals(contenders[0])
    deals = figures["results"][0]["episodes"]
    rows = [[f"on {deals:,} deals", "wins", "win rate, %", f"gain over {_baseline_label(figures, labels)}", "p"]]
    for each in contenders:
        wins = "" if each.is_method else f"{each.results[0]['wins']:,}"
        p_value = "" if each.p_value is None else remarks.format_p_value(each.p_value)
        name = with_marks(labels[each.name], marks_of(each.results))
        rows.append([name, wins, _rate(each, decimals), _gain(each, decimals), p_value])
    return PaperTable(rows, _key(labels))


def of_several_games(games: Sequence[Figures], mean: Figures) -> PaperTable:
    """A row for each game and a column for each contender, with the mean and its gain below."""
    overall = {each.name: each for each in contenders_in(mean)}
    by_game = [{each.name: each for each in contenders_in(figures)} for figures in games]
    columns = {name: each for row in (overall, *by_game) for name, each in row.items()}
    labels = _labels(list(columns.values()))
    decimals = _decimals(next(iter(overall.values() or columns.values())))
    deals = [describe_deal_list(figures["deals"], figures["results"][0]["episodes"]) for figures in games]
    has_one_list = len(set(deals)) == 1
    everywhere = {
        name: marks_of([result for row in by_game if name in row for result in row[name].results], all)
        for name in columns
    }

    def cell(each: Contender) -> str:
        own = [mark for mark in marks_of(each.results) if mark not in everywhere[each.name]]
        return _rate(each, decimals, "".join(own))

    corner = f"win rate, %, on {deals[0]}" if has_one_list else "win rate, %"
    rows = [[corner, *(with_marks(labels[name], everywhere[name]) for name in columns)]]
    for figures, row, own_deals in zip(games, by_game, deals, strict=True):
        game = figures["game"] if has_one_list else f"{figures['game']}, {own_deals}"
        rows.append([game, *(cell(row[name]) if name in row else "" for name in columns)])
    if not overall:
        return PaperTable(rows, _key(labels))
    means = [overall.get(name) for name in columns]
    totals = [
        ["mean", *(_rate(each, decimals) if each else "" for each in means)],
        [f"gain over {_baseline_label(mean, labels)}", *(_gain(each, decimals) if each else "" for each in means)],
    ]
    return PaperTable(rows + totals, _key(labels), len(totals))


def _decimals(best: Contender) -> int:
    return 2 if best.rate.high - best.rate.low < _FINE_INTERVAL else 1


def _rate(contender: Contender, decimals: int, marks: str = "") -> str:
    value, low, high = (f"{100 * share:.{decimals}f}" for share in contender.rate)
    return f"{marks}{value} ({low}–{high})"


def _gain(contender: Contender, decimals: int) -> str:
    if contender.gain is None:
        return ""
    value, low, high = (f"{100 * share:+z.{decimals}f}".replace("-", "−") for share in contender.gain)
    return f"{value} ({low}, {high})"


def _labels(contenders: Sequence[Contender]) -> dict[str, str]:
    """By name. A path is cut to its last parts, as far as they tell the contenders apart."""
    choices = {each.name: _short_forms(each) for each in contenders}
    labels = {}
    for each in contenders:
        taken = {form for name, forms in choices.items() if name != each.name for form in forms}
        label = next((form for form in choices[each.name] if form not in taken), each.title)
        labels[each.name] = (
            f"{label} ({len(each.results)}\N{NO-BREAK SPACE}{each.members})" if each.is_method else label
        )
    return labels


def _short_forms(contender: Contender) -> list[str]:
    """From the shortest. A name that the user chose has no other."""
    first = contender.results[0]
    spec, _ = split_settings(contender.title)
    if model := after_prefix("llm", spec):
        return [model.rpartition("/")[2], model]
    is_path = first["training"] or ".py:" in spec or after_prefix("sb3", spec)
    if not is_path or " " in spec or (contender.is_method and first["group"]):
        return [contender.title]
    parts = re.split(r"[/\\]", spec.rstrip("/\\"))
    settings = contender.title.removeprefix(spec)
    return ["/".join(parts[-count:]) + settings for count in range(1, len(parts) + 1)]


def _baseline_label(figures: Figures, labels: dict[str, str]) -> str:
    baseline = remarks.baseline_of(figures)
    return labels.get(baseline, baseline)


def _key(labels: dict[str, str]) -> list[str]:
    return [f"{label}: {name}." for name, label in labels.items() if label != name]
