"""PPO: the learner of recipes, and our networks as policies of Stable-Baselines3.

SB3's zips name a policy's class by its module. The two classes here are those that zips up to release 0.2.0 name.
"""

from typing import Any

from solitaire_agents.training.ppo import policies
from solitaire_agents.training.ppo.policies import ActorCritic

__all__ = ["ActorCritic", "MenuPolicy"]


class MenuPolicy(policies.MenuPolicy):
    """Release 0.2.0 stored all `policy_kwargs`, but built its network and its optimiser from these alone."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{key: kwargs[key] for key in kwargs.keys() & {"width", "depth", "architecture"}})
