"""What the menu is worth: stock PPO on raw cards, on the menu without its tallies and on the whole menu.

A fourth learner copies the planner's games on raw cards, which needs the extra `minari`. The learning rate is constant,
so one run gives both the point of equal steps and that of equal time. Finished runs under --out are kept.
"""

import argparse
import itertools
import json
import os
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import minari
import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from solitaire_agents import CardPolicy, MenuPolicy, make_sb3_vec_env
from solitaire_agents.evaluation.planning import player_and_arena
from solitaire_agents.playing.arena import play_batch
from solitaire_agents.watching.dataset import export_games
from solitaire_envs.core.deals import FIRST_TRAINING_DEAL, parse_deals
from solitaire_envs.menu.columns import COLUMNS, FACTS
from solitaire_envs.registry import find_game
from timing import print_machine, print_table

LEARNERS = RAW, TAUGHT, FACTS_ALONE, MENU = (
    "Raw cards",
    "Raw cards, taught",
    "The menu without tallies",
    "The whole menu",
)
SEEDS = range(3)
SETTINGS = {"n_steps": 32, "batch_size": 512, "n_epochs": 1, "ent_coef": 0.003, "learning_rate": 3e-3}
ENVS = 128
FIRST_STEPS = 2**15  # a curve has a point there, and at each doubling
EQUAL_STEPS = 2**17
EQUAL_SECONDS = 20
TEACHER = "search"
TEACHERS_DEALS = range(FIRST_TRAINING_DEAL, FIRST_TRAINING_DEAL + 1500)

Curve = list[dict[str, float]]


def model_for(learner: str, game: str, seed: int) -> MaskablePPO:
    encoding, policy = ("raw", CardPolicy) if learner in (RAW, TAUGHT) else ("menu", MenuPolicy)
    envs = make_sb3_vec_env(game, ENVS, encoding=encoding, reward="progress", mask_repeats=True)
    model = MaskablePPO(policy, envs, seed=seed, **SETTINGS)
    model.set_logger(Logger(None, []))
    if learner == FACTS_ALONE:
        is_fact = torch.arange(COLUMNS) < FACTS
        model.policy.network.register_forward_pre_hook(lambda network, given: given[0] * is_fact)
    return model


def by_playing(model: MaskablePPO) -> Iterator[int]:
    """Learn, and yield the steps so far."""
    while True:
        yield model.learn(model.n_steps * ENVS, reset_num_timesteps=False).num_timesteps


def by_copying(model: MaskablePPO, observations: torch.Tensor, actions: torch.Tensor) -> Iterator[int]:
    """Likewise. A step is a position that is drawn from the teacher's games."""
    policy = model.policy
    for steps in itertools.count(model.batch_size, model.batch_size):
        drawn = torch.randint(len(actions), (model.batch_size,))
        _, log_probs, _ = policy.evaluate_actions(observations[drawn], actions[drawn])
        policy.optimizer.zero_grad()
        (-log_probs.mean()).backward()
        policy.optimizer.step()
        yield steps


def teachers_games(game: str) -> tuple[torch.Tensor, torch.Tensor]:
    name = f"{game}/{TEACHER}-v0"
    if name not in minari.list_local_datasets():
        export_games(name, game, {}, TEACHERS_DEALS, TEACHER, 0, {"encoding": "raw"})
    episodes = list(minari.load_dataset(name))
    observations = np.concatenate([episode.observations[:-1] for episode in episodes])
    return torch.from_numpy(observations), torch.from_numpy(np.concatenate([episode.actions for episode in episodes]))


def win_rate(game: str, policy: object, deals: str) -> float:
    """As `evaluate` plays, but in one batch, which is quicker for a network."""
    player, arena = player_and_arena(find_game(game), policy, None)
    return play_batch(arena, player, parse_deals(deals)).outcomes["won"].mean()


def curve_of(learner: str, game: str, seed: int, deals: str) -> Curve:
    model = model_for(learner, game, seed)
    progress = by_copying(model, *teachers_games(game)) if learner == TAUGHT else by_playing(model)
    curve = []
    steps = seconds = 0
    while steps < EQUAL_STEPS or seconds < EQUAL_SECONDS:
        began = time.process_time()
        steps = next(progress)
        before, seconds = seconds, seconds + time.process_time() - began
        has_doubled = steps >= FIRST_STEPS and steps.bit_count() == 1
        if has_doubled or before < EQUAL_SECONDS <= seconds:
            curve.append({"steps": steps, "seconds": seconds, "win_rate": win_rate(game, model, deals)})
    return curve


def stored_curve(learner: str, game: str, seed: int, deals: str, folder: Path) -> Curve:
    path = folder / f"{game}_{LEARNERS.index(learner)}_seed{seed}_{deals.replace(':', '_')}.json"
    if not path.exists():
        path.write_text(json.dumps(curve_of(learner, game, seed, deals)))
    return json.loads(path.read_text())


def summary(curves: list[Curve], measure: str, least: int) -> str:
    """Of each curve's first point that has come so far."""
    points = [next(point for point in curve if point[measure] >= least) for curve in curves]
    rates = [100 * point["win_rate"] for point in points]
    return f"{statistics.mean(rates):.1f} ({', '.join(f'{rate:.1f}' for rate in rates)})"


def draw(curves: dict[str, dict[str, list[Curve]]], deals: str, path: Path) -> None:
    figure = Figure((10, 3.3 * len(curves)), layout="constrained")
    grid = figure.subplots(len(curves), 2, sharey="row", squeeze=False)
    for row, (game, by_learner) in zip(grid, curves.items(), strict=True):
        heuristic = win_rate(game, "heuristic", deals)
        for axes, (measure, equal) in zip(row, [("steps", EQUAL_STEPS), ("seconds", EQUAL_SECONDS)], strict=True):
            for colour, (learner, seeds) in enumerate(by_learner.items()):
                for curve in seeds:
                    points = [point[measure] for point in curve], [point["win_rate"] for point in curve]
                    axes.plot(*points, f"C{colour}.-", linewidth=1, label=learner if curve is seeds[0] else None)
            axes.axhline(heuristic, color="black", linestyle="--", linewidth=1, label="heuristic")
            axes.axvline(equal, color="grey", linestyle=":", linewidth=1)
            axes.set(title=find_game(game).title, xlim=0)
            axes.xaxis.set_major_formatter(EngFormatter())
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.25)
        row[0].set(xlabel="steps", ylabel=f"win rate on {deals}")
        row[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        row[1].set(xlabel="processor seconds of training")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="+", default=["tri_peaks", "easthaven"])
    parser.add_argument("--deals", default="test:1000")
    parser.add_argument("--out", type=Path, default=Path("runs/menu_worth"))
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    arguments.out.mkdir(parents=True, exist_ok=True)
    os.environ["MINARI_DATASETS_PATH"] = str(arguments.out.absolute() / "datasets")
    curves = {
        game: {
            learner: [stored_curve(learner, game, seed, arguments.deals, arguments.out) for seed in SEEDS]
            for learner in LEARNERS
        }
        for game in arguments.games
    }
    draw(curves, arguments.deals, arguments.out / "menu_worth.png")
    rows = [
        (game, learner, summary(seeds, "steps", EQUAL_STEPS), summary(seeds, "seconds", EQUAL_SECONDS))
        for game, by_learner in curves.items()
        for learner, seeds in by_learner.items()
    ]
    print_machine()
    print_table(["Game", "Learner", f"After {EQUAL_STEPS:,} steps", f"After {EQUAL_SECONDS} seconds"], rows)
