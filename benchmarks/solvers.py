"""The Aces Up solver beside a baseline, with forced discards: the same verdicts, and how much sooner."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym

from solitaire_agents import solve
from timing import one_core, print_machine, print_table


def decks(deals: int) -> str:
    env, lines = gym.make("solitaire_envs:AcesUp-v0").unwrapped, []
    for deal in range(1, deals + 1):
        env.reset(options={"deal": deal})
        position = env.position()
        lines.append(" ".join([card for (card,) in position["tableau"]] + position["stock"]))
    return "\n".join(lines)


def race(baseline: Path, deals: int, lone_moves: bool) -> tuple[list[str], int]:
    """A row of the table, and how many verdicts differ."""
    options, text = {"forced_discards": True, "lone_moves": lone_moves}, decks(deals)
    solve("aces_up", 1, options=options)  # compiles
    began = time.perf_counter()
    theirs = subprocess.check_output([baseline.resolve(), str(int(lone_moves))], input=text, text=True).split()
    halfway = time.perf_counter()
    ours = [result["verdict"] for result in solve("aces_up", f"test:{deals}", options=options)]
    their_time, our_time = halfway - began, time.perf_counter() - halfway
    differences = sum(a != b for a, b in zip(ours, theirs, strict=True))
    speeds = [f"{deals / our_time:,.0f}", f"{deals / their_time:,.0f}", f"{their_time / our_time:.1f}"]
    return [str(lone_moves).lower(), f"{deals:,}", str(differences), *speeds], differences


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "baseline",
        type=Path,
        help="An executable. Its argument is lone_moves, 0 or 1. It reads a deck a line, and prints won or lost.",
    )
    parser.add_argument("--deals", type=int, default=2000)
    arguments = parser.parse_args()
    print_machine()
    with one_core():
        rows, differences = zip(
            *(race(arguments.baseline, arguments.deals, lone) for lone in (False, True)), strict=True
        )
    print_table(["lone_moves", "Deals", "Verdicts that differ", "Ours, a second", "Baseline", "Ratio"], rows)
    sys.exit("The verdicts differ." if any(differences) else 0)
