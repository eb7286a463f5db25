"""The README's five lines of PPO in some games, with a seed: their win rates beside the heuristic's.

A model that is under --out already is only evaluated.
"""

import argparse
import time
from pathlib import Path

import torch
from sb3_contrib import MaskablePPO

from solitaire_agents import MenuPolicy, evaluate, make_sb3_vec_env

SETTINGS = {"n_steps": 32, "batch_size": 1024, "n_epochs": 1, "learning_rate": 3e-3}


def learn(game: str, seed: int, path: Path) -> None:
    envs = make_sb3_vec_env(game, 256, encoding="menu", reward="progress")
    model = MaskablePPO(MenuPolicy, envs, seed=seed, **SETTINGS)
    began = time.process_time()
    model.learn(2_000_000).save(path)
    print(f"{game}: trained for {time.process_time() - began:.0f} processor seconds", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="+")
    parser.add_argument("--deals", default="test:10000")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("runs/five_lines"))
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    arguments.out.mkdir(parents=True, exist_ok=True)
    for game in arguments.games:
        path = arguments.out / f"{game}_seed{arguments.seed}.zip"
        if not path.exists():
            learn(game, arguments.seed, path)
        print(evaluate(game, {"PPO in five lines": f"sb3:{path}"}, arguments.deals), end="\n\n", flush=True)
