"""What the games of training do for the score on `unseen`.

Finished runs under --out are kept, so the script can be stopped and started again.
"""

import argparse
import statistics
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from solitaire_agents import load_policy, train
from solitaire_agents.playing.arena import Arena, play_batch
from solitaire_envs.core.deals import parse_deals
from solitaire_envs.registry import SUITES, find_games
from timing import print_table

SEEDS = range(3)
DEALS = "test:2000"
# One checkpoint, so that the last weights count and nothing is chosen.
SETTINGS = {"emphasis": {}, "validation_games": None, "validation_deals": "validation:2", "checkpoints": 1}
SMALL_BATCHES = {"n_envs": 256, "batch_size": 1024}


def diets(seed: int) -> dict[str, object]:
    """Each seed draws its own games from `seen`."""
    shuffled = np.random.default_rng(seed).permutation(SUITES["seen"]).tolist()
    return {"1 game": shuffled[:1], "5 games": shuffled[:5], "20 games": "seen", "60 invented": "invented:60"}


def trained(folder: Path, **settings: object) -> Path:
    return train("generalist_seen", folder, resume=True, **settings, **SETTINGS, **SMALL_BATCHES)


def win_rate(games: str, spec: object) -> float:
    """The mean over the games. Each game's deals are one batch, which is quicker than `evaluate` for so many runs."""
    arenas = [Arena(game, game.options, game.step_cap(game.options)) for game in find_games(games)]
    played = (play_batch(arena, load_policy(spec, arena.game), parse_deals(DEALS)) for arena in arenas)
    return statistics.mean(each.outcomes["won"].mean() for each in played)


def win_rates(games: str, runs: dict[str, list]) -> dict[str, list[float]]:
    """Of each run, and of the heuristic."""
    every = runs | {"heuristic": ["heuristic"]}
    return {name: [win_rate(games, run) for run in listed] for name, listed in every.items()}


def print_rates(title: str, rates: dict[str, list[float]]) -> None:
    rows = [(name, f"{statistics.mean(each):.1%}", ", ".join(f"{x:.1%}" for x in each)) for name, each in rates.items()]
    print_table([title, "Mean", "By seed"], rows)


def study(out: Path, steps: int) -> None:
    runs: dict[str, list] = {}
    for seed in SEEDS:
        for name, games in diets(seed).items():
            folder = out / name.replace(" ", "_") / f"seed{seed}"
            runs.setdefault(name, []).append(trained(folder, game=games, steps=steps, seed=seed))
    rates = win_rates("unseen", runs)
    print_rates("On unseen, after training on", rates)

    figure = Figure((6, 3.4), layout="constrained")
    axes = figure.add_subplot(xlabel=f"trained for {steps:,} steps on", ylabel="mean win rate on unseen")
    axes.axhline(*rates.pop("heuristic"), color="grey", linestyle="--", label="heuristic")
    axes.bar(list(rates), list(map(statistics.mean, rates.values())), color="C0", alpha=0.35)
    for place, by_seed in enumerate(rates.values()):
        axes.plot([place] * len(by_seed), by_seed, "o", color="C0")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", frameon=False)
    figure.savefig(out / "generalisation.png", dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/generalisation"))
    parser.add_argument("--steps", type=int, default=800_000)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    study(arguments.out, arguments.steps)
