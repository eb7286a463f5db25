"""The lines of docs/raw.md in one game, with a seed: stock PPO on raw cards, beside the heuristic and random play.

A model that is under --out already is only evaluated.
"""

import argparse
import time
from pathlib import Path

import torch
from sb3_contrib import MaskablePPO

from solitaire_agents import CardPolicy, evaluate, make_sb3_vec_env

SETTINGS = {
    "n_steps": 32,
    "batch_size": 512,
    "n_epochs": 1,
    "ent_coef": 0.003,
    "learning_rate": lambda left: 5e-3 * left,
}


def learn(game: str, steps: int, seed: int, path: Path) -> None:
    envs = make_sb3_vec_env(game, 128, encoding="raw", reward="progress", mask_repeats=True)
    model = MaskablePPO(CardPolicy, envs, seed=seed, **SETTINGS)
    began = time.process_time()
    model.learn(steps).save(path)
    print(f"{game}: trained for {time.process_time() - began:.0f} processor seconds", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--steps", type=int, default=500_000)
    parser.add_argument("--deals", default="test:2000")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("runs/raw_lines"))
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    arguments.out.mkdir(parents=True, exist_ok=True)
    path = arguments.out / f"{arguments.game}_{arguments.steps}_seed{arguments.seed}.zip"
    if not path.exists():
        learn(arguments.game, arguments.steps, arguments.seed, path)
    floor = "random,encoding=raw,mask_repeats=true"
    result = evaluate(arguments.game, {"PPO on raw cards": f"sb3:{path}", floor: floor}, arguments.deals)
    result.save_json(path.with_suffix(".json"))
    print(result)
