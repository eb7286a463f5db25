"""Masked PPO in plain torch on the native vector env: python examples/torch_ppo.py [STEPS [GAME]]

It learns Lucky Piles move by move; or the game that you name, such as freecell or pyramid, from its menu.
"""

import sys

import gymnasium as gym
import numpy as np
import torch
from torch import nn

from solitaire_agents import evaluate

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000
GAME = sys.argv[2] if len(sys.argv) > 2 else "lucky_piles"
ENCODING = "menu" if len(sys.argv) > 2 else "features"
N_ENVS, HORIZON, GAMMA, LAMBDA, CLIP = 128, 32, 0.99, 0.9, 0.2


class RowScorer(nn.Module):
    """Gives each of the menu's 32 moves a logit by the same layers. The table's row, the last, gives the value."""

    def __init__(self, columns):
        super().__init__()
        self.logit = nn.Sequential(nn.Linear(columns, 32), nn.ReLU(), nn.Linear(32, 1))
        self.value = nn.Sequential(nn.Linear(columns, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, menus):
        return torch.cat([self.logit(menus[:, :-1])[..., 0], self.value(menus[:, -1])], 1)


torch.manual_seed(0)
if ENCODING == "menu":
    envs = gym.make_vec("solitaire_envs:Solitaire-v0", N_ENVS, games=GAME, reward="progress")
    network = RowScorer(envs.single_observation_space.shape[1])
else:
    envs = gym.make_vec("solitaire_envs:LuckyPiles-v0", N_ENVS, mask_repeats=True, reward="progress")
    inputs, n_actions = envs.single_observation_space.shape[0], envs.single_action_space.n
    network = nn.Sequential(nn.Linear(inputs, 256), nn.ReLU(), nn.Linear(256, n_actions + 1))
optimiser = torch.optim.Adam(network.parameters(), 1e-3)


def assess(observations, masks):
    """The distribution over legal actions, and the value."""
    outputs = network(torch.as_tensor(observations))
    logits = outputs[:, :-1].masked_fill(torch.as_tensor(masks) == 0, -1e9)
    return torch.distributions.Categorical(logits=logits, validate_args=False), outputs[:, -1]


observations, info = envs.reset(seed=0)
ended = np.zeros(N_ENVS, bool)
for _ in range(max(STEPS // (N_ENVS * HORIZON), 1)):
    rollout = []
    with torch.no_grad():
        choices, values = assess(observations, info["action_mask"])
        for _ in range(HORIZON):
            actions = choices.sample()
            # The step after an episode's end only resets that env, so nothing may be learnt from it.
            before = observations, info["action_mask"], actions, choices.log_prob(actions), values, ~ended
            observations, rewards, terminated, truncated, info = envs.step(actions.numpy())
            ended = terminated | truncated
            choices, next_values = assess(observations, info["action_mask"])
            # An episode's last observation is its own, so one that the cap cut short keeps its value.
            surprise = rewards + GAMMA * next_values.numpy() * ~terminated - values.numpy()
            rollout.append((*before, surprise.astype(np.float32), ended))
            values = next_values
    *columns, real, advantages, endings = (torch.as_tensor(np.stack(column)) for column in zip(*rollout, strict=True))
    for t in reversed(range(HORIZON - 1)):
        advantages[t] += GAMMA * LAMBDA * advantages[t + 1] * ~endings[t]
    seen, masks, taken, old_log_probs, old_values, advantages = (column[real] for column in (*columns, advantages))

    for _ in range(2):
        for batch in torch.randperm(len(seen)).chunk(8):
            choices, estimates = assess(seen[batch], masks[batch])
            ratio = (choices.log_prob(taken[batch]) - old_log_probs[batch]).exp()
            gain = (advantages[batch] - advantages.mean()) / (advantages.std() + 1e-8)
            loss = -torch.min(ratio * gain, ratio.clamp(1 - CLIP, 1 + CLIP) * gain).mean()
            loss += 0.5 * (estimates - old_values[batch] - advantages[batch]).square().mean()
            optimiser.zero_grad()
            (loss - 0.003 * choices.entropy().mean()).backward()
            optimiser.step()


@torch.no_grad()
def torch_ppo(observations, masks):
    return assess(observations, masks)[0].logits.argmax(dim=1)


torch_ppo.mask_repeats = True
torch_ppo.encoding = ENCODING
print(evaluate(GAME, [torch_ppo, "random"], deals="test:500"))
