"""RLlib's PPO with action masking and remote env runners: python examples/rllib_ppo.py [STEPS]

RLlib pins its own Gymnasium, so give it a venv of its own: pip install '.[rllib]'
"""

import sys

import gymnasium as gym
import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.tune import register_env
from torch import nn

from solitaire_envs import MaskInObservation


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self):
        self.body = nn.Sequential(nn.Linear(self.observation_space["observations"].shape[0], 64), nn.Tanh())
        self.logits, self.value = nn.Linear(64, self.action_space.n), nn.Linear(64, 1)

    def _forward(self, batch, **kwargs):
        logits = self.logits(self.body(batch[Columns.OBS]["observations"]))
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(batch[Columns.OBS]["action_mask"] == 0, -1e9)}

    def compute_values(self, batch, embeddings=None):
        return self.value(self.body(batch[Columns.OBS]["observations"])).squeeze(-1)


def make_env(config):
    # The `module:Id` form makes each worker import the envs.
    return MaskInObservation(gym.make("solitaire_envs:Golf-v0", reward="progress", on_illegal="raise"), style="rllib")


steps, batch_size = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000, 2000
ray.init(num_cpus=2, include_dashboard=False)
register_env("golf", make_env)
algorithm = (
    PPOConfig()
    .environment("golf", disable_env_checking=True)  # its check steps with an unmasked action
    .env_runners(num_env_runners=2, num_envs_per_env_runner=4)
    .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
    .training(train_batch_size_per_learner=batch_size, minibatch_size=250, num_epochs=4, lr=1e-3)
    .debugging(seed=0)
    .build_algo()
)
for done in range(batch_size, steps + 1, batch_size):
    print(f"{done} steps: mean return {algorithm.train()['env_runners']['episode_return_mean']:.3f}")
algorithm.stop()
