"""Behaviour cloning on the menu: python examples/clone_planner.py DATASET GAMES

solitaire-rl export seen seen/planner-v0 --policy pretrained --encoding menu
python examples/clone_planner.py seen/planner-v0 seen
"""

import argparse

import minari
import numpy as np
import torch

from solitaire_agents import MenuPolicy, evaluate

BATCH, LEARNING_RATE = 256, 5e-3


def lessons(dataset):
    """The menus, masks and actions of every step at which the teacher had a choice."""
    parts = []
    for episode in dataset:
        menus, masks = episode.observations[:-1].astype(np.float16), episode.infos["action_mask"][:-1] > 0
        had_choice = masks.sum(axis=1) > 1
        parts.append((menus[had_choice], masks[had_choice], episode.actions[had_choice]))
    return [torch.from_numpy(np.concatenate(column)) for column in zip(*parts, strict=True)]


def clone(dataset, epochs=10):
    """A policy that picks the row which the teacher most likely would."""
    torch.manual_seed(0)
    menus, masks, actions = lessons(dataset)
    network = MenuPolicy(dataset.observation_space, dataset.action_space, lambda _: LEARNING_RATE)
    batches = [rows for _ in range(epochs) for rows in torch.randperm(len(actions)).split(BATCH)]
    schedule = torch.optim.lr_scheduler.LinearLR(network.optimizer, 1, 0, len(batches))
    for rows in batches:
        _, log_probs, _ = network.evaluate_actions(menus[rows], actions[rows], masks[rows])
        network.optimizer.zero_grad()
        (-log_probs.mean()).backward()
        network.optimizer.step()
        schedule.step()

    def student(observations, masks):
        return network.predict(observations, deterministic=True, action_masks=masks)[0]

    student.encoding = "menu"
    return student


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("games")
    parser.add_argument("--deals", default="test:200")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print(evaluate(arguments.games, clone(minari.load_dataset(arguments.dataset)), arguments.deals))
