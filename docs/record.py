"""Keep what `evaluate --json` or `solve --json` wrote as a file of results/: `python docs/record.py --help`."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import tomlkit
import typer

from measurements import FOLDER, MINUS
from solitaire_agents import __version__
from solitaire_agents.support.settings import format_value
from solitaire_envs.core.deals import SUITES as DEALS
from solitaire_envs.core.deals import parse_deals
from solitaire_envs.registry import SUITES, find_game

Content = dict[str, Any]


def game_of(result: Content) -> str:
    defaults = find_game(result["game"]).options
    changed = [f"{key}={format_value(value)}" for key, value in result["options"].items() if value != defaults[key]]
    return " ".join([result["game"], *changed])


def deals_of(numbers: list[int]) -> str:
    for name, suite in DEALS.items():
        if numbers == list(suite[: len(numbers)]):
            return f"{name}:{len(numbers)}"
    raise SystemExit("The manual reports on the first deals of `test` or `validation`.")


def scores_of(game: str, figures: Content) -> Iterator[Content]:
    """Of one game, or of the mean of a suite."""

    def row(policy: str, value: float, interval: list[float], sign: str = "") -> Content:
        value, low, high = (f"{100 * each:{sign}.3f}" for each in (value, *interval))
        return {"game": game, "policy": policy, "percent": f"{value} ({low} to {high})"}

    for result in figures["results"]:
        time = {"ms": float(f"{1000 * result['seconds_per_game']:.2g}")} if result["seconds_per_game"] else {}
        if game in SUITES:
            yield row(result["policy"], result["win_rate"], result["ci95"]) | time
        else:
            yield {"game": game, "policy": result["policy"], "wins": result["wins"]} | time
    for pair in figures["comparisons"]:
        if not pair["policy"].startswith("random"):
            yield row(pair["policy"] + MINUS + pair["baseline"], pair["difference"], pair["ci95"], "+")
    for seeds in figures["recipes"]:
        name = seeds["group"] or str(Path(seeds["policies"][0]).parent)
        yield row(name, seeds["win_rate"], seeds["ci95"])
        baseline = figures["comparisons"][0]["baseline"]
        yield row(name + MINUS + baseline, seeds["difference"], seeds["difference_ci95"], "+")


def of_evaluation(result: Content) -> Content:
    games = result.get("games", [result])
    scores = [score for each in games for score in scores_of(game_of(each), each)]
    for name, members in SUITES.items():
        if sorted(members) == sorted(map(game_of, games)):
            scores = [*scores_of(name, result["mean"]), *scores]
    (deals,) = {each["deals"] for each in games}
    return {"deals": deals_of(parse_deals(deals).tolist()), "scores": scores}


def of_verdicts(result: Content) -> Content:
    tally = Counter(each["verdict"] for each in result["results"])
    row = {"game": game_of(result), "nodes": f"{result['nodes'] / 1e6:g}M"}
    row |= {verdict: tally[verdict] for verdict in ("won", "lost", "unknown")}
    return {"deals": deals_of([each["deal"] for each in result["results"]]), "verdicts": [row]}


def as_toml(content: Content) -> str:
    """With one line for each row."""
    document = tomlkit.document()
    for key, value in content.items():
        if isinstance(value, list):
            rows = tomlkit.array().multiline(True)
            for row in value:
                rows.append(tomlkit.inline_table())
                rows[-1].update(row)
            document.add(tomlkit.nl())
            document[key] = rows
        elif value:
            document[key] = value
    return tomlkit.dumps(document)


def main(
    file: Path,
    name: Annotated[str, typer.Argument(help="Of the new file in results/.")],
    command: Annotated[str, typer.Option(help="What was run.")],
    method: Annotated[str, typer.Option(help="What a reader needs besides, to repeat it.")] = "",
    machine: Annotated[str, typer.Option(help="On which it was timed. Without one, no time is kept.")] = "",
) -> None:
    result = json.loads(file.read_text(encoding="utf-8"))
    measured = of_verdicts(result) if "nodes" in result else of_evaluation(result)
    for score in measured.get("scores", ()) if not machine else ():
        score.pop("ms", None)
    heading = {"command": command, "method": method, "machine": machine, "version": __version__}
    with (FOLDER / f"{name}.toml").open("x", encoding="utf-8") as out:
        out.write(as_toml(heading | measured))


if __name__ == "__main__":
    typer.run(main)
