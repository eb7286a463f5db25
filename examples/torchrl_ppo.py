"""TorchRL's PPO with masked sampling: python examples/torchrl_ppo.py [STEPS]

Needs: pip install '.[torchrl]'
"""

import sys

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from solitaire_envs import MaskInObservation

steps, rollout_size = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000, 1000
torch.manual_seed(0)
game = gym.make("solitaire_envs:Golf-v0", reward="progress", on_illegal="raise")
env = GymWrapper(MaskInObservation(game, style="torchrl"), categorical_action_encoding=True)
env.set_seed(0)

inputs, n_actions = game.observation_space.shape[0], int(game.action_space.n)
actor = ProbabilisticActor(
    TensorDictModule(MLP(inputs, n_actions, num_cells=[64]), in_keys=["observation"], out_keys=["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(inputs, 1, num_cells=[64]))
advantage, ppo = GAE(gamma=0.99, lmbda=0.9, value_network=critic), ClipPPOLoss(actor, critic, normalize_advantage=True)
optimiser = torch.optim.Adam(ppo.parameters(), 3e-3)

for done in range(rollout_size, steps + 1, rollout_size):
    with torch.no_grad():
        rollout = advantage(env.rollout(rollout_size, actor, break_when_any_done=False))
    for _ in range(8):
        losses = ppo(rollout)
        optimiser.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
        optimiser.step()
    print(f"{done} steps: mean return {rollout['next', 'reward'].sum() / rollout['next', 'done'].sum():.3f}")
