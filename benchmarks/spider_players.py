"""The players of the described games that have a bundled agent: win rates and times, and a plot of those in Spider."""

import argparse
import json
import time
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from solitaire_agents import evaluate
from timing import print_machine, print_table

SPIDERS = {"spider_one_suit": "one suit", "spider_two_suits": "two suits", "spider": "four suits"}
GAMES = [*SPIDERS, "yukon", "forty_thieves"]
MARKERS = {"heuristic": "s", "search": "^", "pretrained": "o", "pretrained+search": "D"}
EXPERT = 0.487  # with four suits. docs/games/spider.md gives the source


def measure(game: str, player: str, deals: str, folder: Path) -> dict:
    """The player's result, with its processor time as `seconds_per_game`. One that the folder holds is not repeated."""
    path = folder / f"{game} {player} {deals.replace(':', ' ')}.json"
    if not path.exists():
        evaluate(game, player, "validation:1", baseline=player)  # compiles
        began = time.process_time()
        result, *others = evaluate(game, player, deals, baseline=player).to_dict()["results"]
        share = result["seconds_per_game"] / sum(row["seconds_per_game"] for row in [result, *others])
        result["seconds_per_game"] = share * (time.process_time() - began) / result["episodes"]
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(result))
    return json.loads(path.read_text())


def plot(results: dict[str, dict[str, dict]], deals: str) -> Figure:
    figure = Figure(figsize=(7.5, 4.8), layout="constrained")
    axes = figure.subplots()
    legend = [Line2D([], [], color="grey", marker=mark, linestyle="", label=name) for name, mark in MARKERS.items()]
    for number, (game, label) in enumerate(SPIDERS.items()):
        colour = f"C{number}"
        points = {player: (row["seconds_per_game"], row["win_rate"]) for player, row in results[game].items()}
        for player, row in results[game].items():
            margins = [[abs(bound - row["win_rate"])] for bound in row["ci95"]]
            axes.errorbar(*points[player], margins, color=colour, marker=MARKERS[player], capsize=2)
        times, rates = zip(points["pretrained"], points["pretrained+search"], strict=True)
        legend += axes.plot(times, rates, color=colour, label=label)
    legend.append(axes.axhline(EXPERT, color="C2", linestyle="--", label="an expert, four suits"))
    axes.set(xscale="log", xlabel="seconds a game", ylabel=f"won, of {deals}", title="Spider, with no undo")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    figure.legend(handles=legend, loc="outside lower center", ncols=4, frameon=False)
    return figure


def cell(row: dict) -> str:
    low, high = (100 * bound for bound in row["ci95"])
    return f"{row['win_rate']:.1%} ({low:.1f} to {high:.1f}), {1000 * row['seconds_per_game']:.0f} ms"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", default="test:1000")
    parser.add_argument("--folder", type=Path, default=Path("runs/spider_players"), help="Keeps finished results.")
    parser.add_argument("--out", type=Path, default=Path("docs/images/spider_players.png"))
    arguments = parser.parse_args()
    print_machine()
    results = {
        game: {player: measure(game, player, arguments.deals, arguments.folder) for player in MARKERS} for game in GAMES
    }
    print_table(["Game", *MARKERS], [[game, *map(cell, rows.values())] for game, rows in results.items()])
    plot(results, arguments.deals).savefig(arguments.out, dpi=100)
