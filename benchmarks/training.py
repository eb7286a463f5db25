"""Where the time of the lucky_piles recipe goes, and its race with stock MaskablePPO to the heuristic's win rate."""

import argparse
import csv
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import torch
from sb3_contrib import MaskablePPO

from solitaire_agents import evaluate, load_policy, make_sb3_vec_env, train
from solitaire_agents.training.ppo.learner import PpoLearner
from solitaire_agents.training.ppo.rollouts import TrainingGames
from timing import one_core, print_machine, print_table

VALIDATION = "validation:1000"
SAME_ENV = {"mask_repeats": True, "reward": "progress", "max_episode_steps": 200}
spent: Counter[str] = Counter()


def clock(owner: type, method: str, account: str) -> None:
    """From now on, add the time in a method to `spent`."""
    original = getattr(owner, method)

    def timed(*args: Any, **kwargs: Any) -> Any:
        began = time.process_time()
        result = original(*args, **kwargs)
        spent[account] += time.process_time() - began
        return result

    setattr(owner, method, timed)


def win_rate(policy: Any, **settings: Any) -> float:
    return evaluate("lucky_piles", load_policy(policy, **settings), VALIDATION).to_dict()["results"][0]["win_rate"]


def ours(target: float, steps: int) -> float:
    """Train the recipe, and return the processor seconds of training until a validation first reached the target."""
    clock(TrainingGames, "_step", "env")
    clock(PpoLearner, "_learn", "updates")
    with tempfile.TemporaryDirectory() as folder:
        train("lucky_piles", Path(folder, "warm"), steps=1)  # compiles
        spent.clear()
        run = train("lucky_piles", Path(folder, "run"), steps=steps, checkpoints=70)
        rows = list(csv.DictReader((run / "metrics.csv").read_text().splitlines()))
    total = float(rows[-1]["cpu_seconds"])
    shares = {"The env": spent["env"], "Gradient updates": spent["updates"]}
    shares["Choosing actions"] = total - spent.total()
    print_table(
        [f"The recipe's {total:.0f} s of training", "Share"], [(k, f"{v / total:.1%}") for k, v in shares.items()]
    )
    return next(float(row["cpu_seconds"]) for row in rows if float(row["win_rate"]) >= target)


def stock(target: float, limit: float) -> tuple[float, float, int]:
    """Train with SB3's defaults until the target or the limit. Returns seconds, best win rate and steps."""
    model = MaskablePPO("MlpPolicy", make_sb3_vec_env("lucky_piles", 8, **SAME_ENV), seed=0, device="cpu")
    seconds = best = 0.0
    while best < target and seconds < limit:
        began = time.process_time()
        model.learn(1, reset_num_timesteps=False)  # one rollout
        seconds += time.process_time() - began
        best = max(best, win_rate(model, mask_repeats=True))
    return seconds, best, model.num_timesteps


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patience", type=float, default=20, help="Stop the stock run at this many times our time.")
    parser.add_argument("--steps", type=int, default=600_000, help="The length of our run.")
    arguments = parser.parse_args()
    print_machine()
    torch.set_num_threads(1)
    with one_core():
        target = win_rate("heuristic")
        our_seconds = ours(target, arguments.steps)
        seconds, best, steps = stock(target, arguments.patience * our_seconds)
    print(f"The heuristic wins {target:.1%} of {VALIDATION}. Our trainer got there in {our_seconds:.1f} s.")
    print(f"Stock MaskablePPO had reached {best:.1%} after {seconds:.0f} s and {steps:,} steps.")
    print(f"Ours is {'more than ' * (best < target)}{seconds / our_seconds:.1f} times sooner.")
