"""Building games' envs beside those of another checkout, such as the last release, by processor time."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

from timing import Trial, interleave, print_machine, print_table, ratio, spread

MENUS = ["klondike", "freecell", "spider", "yukon", "forty_thieves", "seen"]
SINGLE_MOVES = [f"{game}-v0 {view}" for game in ("Spider", "Yukon", "FortyThieves") for view in ("cards", "features")]
ENVS = 1024
STEPS = 50


def trial_of(case: str) -> Trial:
    """Random legal steps, which are drawn beforehand. A case is a game or suite for the menu, or an id and encoding."""
    name, _, encoding = case.partition(" ")
    if encoding:
        envs = gym.make_vec(f"solitaire_envs:{name}", ENVS, encoding=encoding)
    else:
        envs = gym.make_vec("solitaire_envs:Solitaire-v0", ENVS, games=name)
    rng = np.random.default_rng(0)
    _, info = envs.reset(seed=0)
    steps = []
    for _ in range(STEPS):
        games, legal = np.nonzero(info["action_mask"])
        counts = np.bincount(games)
        steps.append(legal[counts.cumsum() - counts + rng.integers(counts)])
        info = envs.step(steps[-1])[-1]

    def trial() -> float:
        envs.reset(seed=0)
        began = time.thread_time()
        for actions in steps:
            envs.step(actions)
        return ENVS * STEPS / (time.thread_time() - began)

    return trial


def serve() -> None:
    """Answer each case on standard input with its steps a second."""
    trials: dict[str, Trial] = {}
    for case in map(str.strip, sys.stdin):
        if case not in trials:
            trials = {case: trial_of(case)}
        print(trials[case](), flush=True)


def start(checkout: Path) -> subprocess.Popen[str]:
    variables = os.environ | {"PYTHONPATH": str(checkout / "envs")}
    command = [sys.executable, __file__, "--serve", str(checkout)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=variables)


def remote_trial(process: subprocess.Popen[str], case: str) -> Trial:
    def trial() -> float:
        print(case, file=process.stdin, flush=True)
        return float(process.stdout.readline())

    return trial


def compare(other: Path, cases: list[str], repeats: int) -> None:
    rows = []
    with start(Path(__file__).parents[1]) as ours, start(other) as theirs:
        for case in cases:
            rates = interleave({each: remote_trial(each, case) for each in (ours, theirs)}, repeats)
            rows.append([case, spread(rates[ours]), spread(rates[theirs]), ratio(rates[ours], rates[theirs])])
    print_machine()
    print_table([f"{ENVS:,} envs", "Steps a second", "In the other checkout", "Ratio"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="As `git worktree add ../release COMMIT` makes it.")
    parser.add_argument("--cases", nargs="+", default=MENUS + SINGLE_MOVES)
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not (arguments.other / "envs/solitaire_envs").is_dir():
        parser.error(f"{arguments.other} is no checkout of this project.")
    if arguments.serve:
        serve()
    else:
        compare(arguments.other, arguments.cases, arguments.repeats)
