"""Stock MaskablePPO with its evaluation callback: python examples/sb3_maskable_ppo.py [STEPS]"""

import sys

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback

from solitaire_agents import evaluate, load_policy, make_sb3_vec_env

steps, n_envs = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000, 64
envs = make_sb3_vec_env("lucky_piles", n_envs, mask_repeats=True, reward="progress")
validation = make_sb3_vec_env("lucky_piles", 50, mask_repeats=True, deals="validation:50")
callback = MaskableEvalCallback(validation, n_eval_episodes=50, eval_freq=max(steps // n_envs // 4, 1))

model = MaskablePPO("MlpPolicy", envs, n_steps=64, batch_size=512, n_epochs=2, learning_rate=1e-3, seed=0)
model.learn(steps, callback=callback)

print(evaluate("lucky_piles", [load_policy(model, mask_repeats=True), "random"], deals="test:500"))
