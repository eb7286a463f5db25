"""SB3's DQN on FreeCell's menu: `python examples/sb3_dqn.py [STEPS] [DEALS]`.

DQN knows no masks. With `on_illegal="modulo"` it needs none, since every action stands for a row in use.
"""

import sys

import torch
from stable_baselines3 import DQN
from stable_baselines3.dqn.policies import DQNPolicy
from torch import nn

from solitaire_agents import evaluate, make_sb3_vec_env

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 300_000
DEALS = sys.argv[2] if len(sys.argv) > 2 else "test:2000"
ROWS, COLUMNS, WIDTH = 32, 72, 64


class RowValues(nn.Module):
    """An action's value is that of the table, plus what its row adds. All rows share their layers."""

    def __init__(self):
        super().__init__()
        self.table_value = nn.Sequential(nn.Linear(COLUMNS, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))
        self.row_value = nn.Sequential(nn.Linear(2 * COLUMNS, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))

    def forward(self, flattened):
        menus = flattened.view(-1, ROWS + 1, COLUMNS)
        tables = menus[:, ROWS]
        in_use = menus[:, :ROWS, 0] > 0
        games, rows = in_use.nonzero().unbind(1)
        gains = torch.zeros_like(in_use, dtype=menus.dtype)
        gains[games, rows] = self.row_value(torch.cat([menus[games, rows], tables[games]], 1))[:, 0]
        row_of_action = torch.arange(ROWS, device=menus.device) % in_use.sum(1, keepdim=True).clamp(min=1)
        return self.table_value(tables) + gains.gather(1, row_of_action)


class RowPolicy(DQNPolicy):
    def make_q_net(self):
        network = super().make_q_net()
        network.q_net = RowValues()
        return network


envs = make_sb3_vec_env("freecell", 64, encoding="menu", reward="progress", on_illegal="modulo")
model = DQN(
    RowPolicy,
    envs,
    learning_rate=lambda left: 2e-3 * left,
    buffer_size=30_000,
    batch_size=256,
    train_freq=2,
    target_update_interval=4000,
    gamma=0.97,
    exploration_final_eps=0.02,
    seed=0,
)
print(evaluate("freecell", {"dqn": model.learn(STEPS)}, DEALS))
