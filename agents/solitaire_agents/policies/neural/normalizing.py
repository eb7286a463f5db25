"""The observation statistics of SB3's `VecNormalize`, which a model needs and its zip does not hold."""

import os
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.vec_env import VecNormalize
from torch import Tensor

from solitaire_agents.policies.specs import path_of
from solitaire_envs.core.errors import InputError, brief
from solitaire_envs.core.identity import mark_on
from solitaire_envs.jit.compiling import Array


@dataclass(frozen=True)
class Normalizer:
    """A copy of the statistics, without the env, so that playing updates nothing and workers can receive it."""

    mean: Array
    deviation: Array
    clip: float

    def apply(self, observations: Tensor) -> Tensor:
        scaled = np.clip((observations.cpu().numpy() - self.mean) / self.deviation, -self.clip, self.clip)
        return torch.as_tensor(scaled.astype(np.float32), device=observations.device)


def normalizer_for(model: Mapping[str, Any], source: Any) -> Normalizer | None:
    """`model` holds an SB3 model's attributes. `source` is a `VecNormalize`, its file, False, or None if not given."""
    if source is None and _may_be_normalized(model):
        raise InputError(
            "This model may have been trained under VecNormalize, whose statistics are not part of it. "
            "If so, add normalize=FILE, with the file that VecNormalize.save wrote. "
            "If it saw raw observations, add normalize=false."
        )
    if source is None or source is False:
        return None
    wrapper: Any = _unpickled(path_of(source)) if isinstance(source, str | os.PathLike) else source
    if not isinstance(wrapper, VecNormalize):
        raise InputError(f"normalize takes a VecNormalize, or the file that it saved; {brief(source)} is neither.")
    if not wrapper.norm_obs:
        return None
    if wrapper.observation_space.shape != model["observation_space"].shape:
        raise InputError(
            f"The statistics of normalize are for observations of shape {wrapper.observation_space.shape}, "
            f"and the model's have shape {model['observation_space'].shape}."
        )
    moments: Any = wrapper.obs_rms
    return Normalizer(moments.mean.copy(), np.sqrt(moments.var + wrapper.epsilon), wrapper.clip_obs)


def _may_be_normalized(model: Mapping[str, Any]) -> bool:
    """SB3 keeps `_last_original_obs` under VecNormalize, even one for rewards alone, and always in DQN.

    Observations that still bear our env's mark have reached the model unchanged.
    """
    if model.get("_last_original_obs") is None or mark_on(model.get("_last_obs")):
        return False
    is_still_in_its_env = model.get("env") is not None and model.get("_last_obs") is not None
    return not is_still_in_its_env  # which would have shown its VecNormalize


def _unpickled(path: Path) -> Any:
    try:
        return pickle.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:
        raise InputError(f"{path} is not a file that VecNormalize saved: {type(error).__name__}: {error}") from error
