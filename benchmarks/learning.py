"""Which encoding and reward a stock MlpPolicy learns Lucky Piles from, in the same number of steps."""

import argparse
import itertools

import torch
from sb3_contrib import MaskablePPO

from solitaire_agents import evaluate, load_policy, make_sb3_vec_env
from timing import print_table, spread

ENCODINGS, REWARDS = ("features", "planes", "cards"), ("progress", "win")
SETTINGS = {"n_steps": 32, "batch_size": 512, "n_epochs": 2, "learning_rate": 1e-3, "gae_lambda": 0.9}


def learn(encoding: str, reward: str, seed: int, steps: int) -> float:
    view = {"encoding": encoding, "mask_repeats": True}
    envs = make_sb3_vec_env("lucky_piles", 256, reward=reward, max_episode_steps=200, **view)
    model = MaskablePPO("MlpPolicy", envs, seed=seed, device="cpu", **SETTINGS).learn(steps)
    policy = load_policy(model, **view)
    return evaluate("lucky_piles", policy, "validation:2000", baseline=policy).to_dict()["results"][0]["win_rate"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=500_000)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    rates = {
        pair: spread([learn(*pair, seed, arguments.steps) for seed in range(arguments.seeds)], ".1%")
        for pair in itertools.product(ENCODINGS, REWARDS)
    }
    print_table(["Encoding", *REWARDS], [(name, *(rates[name, reward] for reward in REWARDS)) for name in ENCODINGS])
