"""Baselines, solvers, training and evaluation for `solitaire_envs`.

Names load on first use, so that the command line starts without torch or Numba.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from solitaire_agents.evaluation.compare import evaluate
    from solitaire_agents.policies.loading import load_policy
    from solitaire_agents.solvers.jobs import solve
    from solitaire_agents.training.loop import train
    from solitaire_agents.training.vec_env import make_sb3_vec_env

__all__ = ["evaluate", "load_policy", "make_sb3_vec_env", "solve", "train"]

_HOMES = {
    "evaluate": "evaluation.compare",
    "load_policy": "policies.loading",
    "make_sb3_vec_env": "training.vec_env",
    "solve": "solvers.jobs",
    "train": "training.loop",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
