"""Write the scores of results/ into the manual: `python docs/tables.py [--check] [PAGE...]`.

A page calls one of `FUNCTIONS` in a comment, which readers do not see, and gets what it returns:

    <!-- {{ scores(["golf"], ["heuristic", "search"]) }} -->
    <!-- end -->
"""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Annotated, Any

import jinja2
import typer

from measurements import MINUS, Figure, Score, find_score, find_verdicts, scores_of, share
from solitaire_agents.policies.specs import BUILT_IN
from solitaire_agents.support.settings import key_values
from solitaire_envs.registry import SUITES, find_game, find_games

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("docs/games/*.md"))]
CALL = re.compile(r"(?P<start><!-- \{\{(?P<call>.*?)\}\} -->).*?(?P<end><!-- end -->)", re.DOTALL)
ON_OTHER_DEALS = re.compile(r" on `\w+:\d+`$")
CEILING = "ceiling"
TIME_OF = "ms of "
ON = " @ "
SEES_HIDDEN_CARDS = "†"


# Figures in words.


def _number(value: Decimal, digits: int, ties: str = ROUND_HALF_UP) -> str:
    """A figure gains no digit that it was not published with."""
    if round(value, 9) in (0, 100):
        return f"{abs(value):.0f}"
    step = Decimal(10) ** -digits
    return f"{value.quantize(step, ties) if value.as_tuple().exponent < -digits else value:f}"


def _signed(value: Decimal, digits: int) -> str:
    return ("+" if value > 0 else "−" if value < 0 else "") + _number(abs(value), digits)


def _digits_for(percent: Decimal, digits: int) -> int:
    """A share next to 0 or 100 needs two."""
    return digits if 0.5 <= percent <= 99.5 else 2


def _with_interval(figure: Figure, digits: int, is_difference: bool = False, unit: str = "") -> str:
    value, low, high = figure
    if low is None or high is None:
        return _number(value, digits) + unit
    if is_difference:
        return f"{_signed(value, digits)}{unit} ({_signed(low, digits)} to {_signed(high, digits)})"
    digits = _digits_for(value, digits)
    return f"{_number(value, digits)}{unit} ({_number(low, digits, ROUND_HALF_DOWN)}–{_number(high, digits)})"


def _score_cell(score: Score, digits: int) -> str:
    return _with_interval(score.figure, digits, MINUS in score.policy)


def _ms_cell(score: Score | None) -> str:
    return f"{score.ms.normalize():,f}" if score and score.ms else ""


def _game_cell(game: str) -> str:
    name, *options = game.split()
    title = f"**Mean of `{name}`**" if name in SUITES else find_games(name)[0].title
    return ", ".join([title, *(f"`{option}`" for option in options)])


def _policy_cell(policy: str) -> str:
    if MINUS in policy:
        return " − ".join(map(_policy_cell, policy.split(MINUS)))
    return f"`{policy}`" if policy.partition(",")[0] in BUILT_IN else policy


def _heading(column: str) -> str:
    column = column.partition(ON)[0]
    if column.startswith(TIME_OF):
        return f"{_policy_cell(column.removeprefix(TIME_OF))}, ms"
    return "Ceiling" if column == CEILING else _policy_cell(column)


def _cell(game: str, column: str, deals: str, digits: int) -> str:
    """A cell says so if its deals are not those of its row."""
    column, _, own_deals = column.partition(ON)
    if column.startswith(TIME_OF):
        return _ms_cell(find_score(game, column.removeprefix(TIME_OF), deals))
    found = find_verdicts(game, deals) if column == CEILING else find_score(game, column, own_deals or deals)
    if found is None:
        return ""
    text = _score_cell(found, digits) if isinstance(found, Score) else _ceiling_cell(game, found.deals, digits)
    return text if found.deals == deals else f"{text} on `{found.deals}`"


def _ceiling_cell(game: str, deals: str, digits: int) -> str:
    verdicts = find_verdicts(game, deals)
    name, *options = game.split()
    bounds = (share(won, verdicts.count).value for won in (verdicts.won, verdicts.won + verdicts.unknown))
    text = " to ".join(dict.fromkeys(_number(bound, digits) for bound in bounds))
    return f"{text} {SEES_HIDDEN_CARDS}" if find_game(name).hides_cards(key_values(options)) else text


def _usual_deals(game: str, columns: Sequence[str]) -> str:
    """Those on which the most columns were measured."""
    found = [score for score in scores_of(game) if score.policy in columns]
    if not found:
        raise LookupError(f"results/ has no score of {game} for {', '.join(columns)}.")
    tally = Counter(score.deals for score in found)
    return max(found, key=lambda score: (tally[score.deals], score.count)).deals


def _required(game: str, policy: str, deals: str | None = None) -> Score:
    if (found := find_score(game, policy, deals)) is None:
        raise LookupError(f"results/ has no score of {game} for {policy}.")
    return found


def _markdown(rows: Sequence[dict[str, Any]], optional: Sequence[str] = ()) -> str:
    """Only `optional` columns may be empty, and they are then left out."""
    empty = [heading for heading in rows[0] if not any(row[heading] for row in rows)]
    if missing := [heading for heading in empty if heading not in optional]:
        raise LookupError(f"results/ has nothing for the column {missing[0]}.")
    columns = [_column(heading, [row[heading] for row in rows]) for heading in rows[0] if heading not in empty]
    return "\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in zip(*columns, strict=True)) + "\n"


def _column(heading: str, cells: Sequence[Any]) -> list[str]:
    """If all its figures are on the same other deals, the heading says so for them."""
    texts = [str(cell or "") for cell in cells]
    notes = {note[0] if (note := ON_OTHER_DEALS.search(text)) else "" for text in texts if text}
    shared = notes.pop() if len(notes) == 1 else ""
    return [heading + shared, "---", *(text.removesuffix(shared) for text in texts)]


# What pages call.


def scores(games: Sequence[str], columns: Sequence[str], deals: str | None = None, digits: int = 1) -> str:
    """A row for each game. A column is a policy, "policy @ deals", "policy - other", "ms of policy" or "ceiling"."""
    rows = []
    for game in games:
        own_deals = deals or _usual_deals(game, columns)
        cells = {_heading(column): _cell(game, column, own_deals, digits) for column in columns}
        if not any(cells.values()):
            raise LookupError(f"results/ has no score of {game}.")
        rows.append({"Game": _game_cell(game), "Deals": "" if deals else f"`{own_deals}`", **cells})
    return _markdown(rows, optional=["Deals"])


def by_policy(policies: Sequence[str], games: Sequence[str], deals: str, digits: int = 1) -> str:
    """`scores` with a row for each policy."""
    cells = [{_game_cell(game): _cell(game, policy, deals, digits) for game in games} for policy in policies]
    return _markdown([{"Player": _heading(policy), **row} for policy, row in zip(policies, cells, strict=True)])


def listing(pairs: Sequence[Sequence[str]], gain: str = "", deals: str | None = None, digits: int = 1) -> str:
    """A row for each game and policy. `gain` is a difference in which "{}" stands for the row's policy."""
    found = [_required(game, policy, deals) for game, policy in pairs]
    first, _, second = gain.partition(MINUS)
    gain_heading = f"Points above {_policy_cell(second)}" if first == "{}" else f"Points below {_policy_cell(first)}"
    rows = []
    for score in found:
        difference = find_score(score.game, gain.format(score.policy), score.deals)
        if difference and difference.deals != score.deals:
            difference = None
        rows.append(
            {
                "Game": _game_cell(score.game) if len({each.game for each in found}) > 1 else "",
                "Player": _policy_cell(score.policy),
                "Deals": f"`{score.deals}`",
                "Wins, %": _score_cell(score, digits),
                "By seed": score.by_seed,
                gain_heading: _score_cell(difference, digits) if difference else "",
                "Ratio of times": difference and difference.time_ratio,
                "ms a game": "" if difference and difference.time_ratio else _ms_cell(score),
            }
        )
    return _markdown(rows, optional=["Game", "By seed", gain_heading, "Ratio of times", "ms a game"])


def players(game: str, policies: Sequence[str] = (), deals: str | None = None, digits: int = 1) -> str:
    """One game's `policies`; or else all built-in ones that have a score, from the weakest to the strongest."""
    if not policies:
        policies = [name for name in (*BUILT_IN, "random,encoding=menu") if find_score(game, name)]
        policies.sort(key=lambda policy: _required(game, policy, deals).figure.value)
    if not policies:
        raise LookupError(f"results/ has no score of {game}.")
    return listing([(game, policy) for policy in policies], "{} - heuristic", deals, digits)


def winnable(games: Sequence[str]) -> str:
    """The solver's verdicts. The interval runs from the lower bound for those won to the upper for those not lost."""
    rows = []
    for game in games:
        if (verdicts := find_verdicts(game)) is None:
            raise LookupError(f"results/ has no verdicts of {game}.")
        won, low, _ = share(verdicts.won, verdicts.count)
        digits = _digits_for(won, 1)
        high = share(verdicts.won + verdicts.unknown, verdicts.count).high
        rows.append(
            {
                "Game": _game_cell(game),
                "Deals": f"`{verdicts.deals}`",
                "Nodes": verdicts.nodes,
                "Won": f"{verdicts.won:,}",
                "Lost": f"{verdicts.lost:,}",
                "Unknown": f"{verdicts.unknown:,}",
                "Winnable, %": f"{_number(low, digits)} to {_number(high, digits)}",
                "Published, %": verdicts.published,
            }
        )
    return _markdown(rows, optional=["Published, %"])


def rate(game: str, policy: str, deals: str | None = None) -> str:
    """For a sentence: "30.1%"."""
    value = _required(game, policy, deals).figure.value
    return f"{_number(value, _digits_for(value, 1))}%"


def score(game: str, policy: str, deals: str | None = None, digits: int = 1) -> str:
    """For a sentence: "30.1% (29.2–31.0) of `test:10000`", or for a difference "+7.2 points (+6.2 to +8.2)"."""
    found = _required(game, policy, deals)
    if MINUS in policy:
        return _with_interval(found.figure, digits, is_difference=True, unit=" points")
    return f"{_with_interval(found.figure, digits, unit='%')} of `{found.deals}`"


FUNCTIONS = {function.__name__: function for function in (scores, by_policy, listing, players, winnable, rate, score)}


def filled(page: str) -> str:
    """The text of a page, with what each call gives today."""
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined)
    names = FUNCTIONS | {name: list(games) for name, games in SUITES.items()}

    def fill(match: re.Match[str]) -> str:
        text = environment.compile_expression(match["call"].strip(), undefined_to_none=False)(names)
        before = page[: match.start()].rpartition("\n")[2]
        if "\n" not in text and not before.strip(" -"):
            raise LookupError(f"{match['start']} begins a line, which Markdown would then take for HTML.")
        return match["start"] + text + match["end"]

    return CALL.sub(fill, page)


def main(
    pages: Annotated[list[Path] | None, typer.Argument(help="By default, all.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Change nothing, and fail if a page is stale.")] = False,
) -> None:
    faults = []
    for page in pages or PAGES:
        old = page.read_text(encoding="utf-8")
        try:
            new = filled(old)
        except (LookupError, jinja2.TemplateError) as error:
            faults.append(f"{page}: {error}")
            continue
        if new != old and check:
            faults.append(f"{page} is stale. Run `make tables`.")
        elif new != old:
            page.write_text(new, encoding="utf-8")
    if faults:
        raise SystemExit("\n".join(faults))


if __name__ == "__main__":
    typer.run(main)
