"""Draw win rate against time for a game, from the scores of results/: `python docs/plot_players.py`."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from measurements import find_score

PICTURE = Path(__file__).with_name("images") / "players.png"
GAMES = {"spider_two_suits": "Spider, two suits", "wide_unseen": "Mean of wide_unseen", "spider": "Spider, four suits"}
MARKERS = {"search": "^", "pretrained": "o", "pretrained+search": "D"}


def plot_game(axes: Axes, game: str, colour: str) -> None:
    for policy, marker in MARKERS.items():
        if (score := find_score(game, policy)) and score.ms:
            value, low, high = map(float, score.figure)
            axes.errorbar(float(score.ms), value, [[value - low], [high - value]], color=colour, marker=marker)


if __name__ == "__main__":
    figure = Figure(figsize=(7.5, 4.8), layout="constrained")
    axes = figure.subplots()
    legend = [Line2D([], [], color="grey", marker=mark, linestyle="", label=name) for name, mark in MARKERS.items()]
    for number, (game, label) in enumerate(GAMES.items()):
        plot_game(axes, game, f"C{number}")
        legend.append(Line2D([], [], color=f"C{number}", label=label))
    axes.set(xscale="log", xlabel="time for a game, ms", ylabel="test deals won, %", ylim=(0, 100))
    axes.grid(alpha=0.3)
    figure.legend(handles=legend, loc="outside right center", frameon=False)
    figure.savefig(PICTURE, dpi=100)
