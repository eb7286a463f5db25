"""The optimisers of a network: Adam alone, or Muon for its matrices and Adam for the rest."""

import torch
from torch import nn

from solitaire_agents.policies.neural.networks import as_array
from solitaire_agents.training.learner import Tensors
from solitaire_agents.training.ppo.policies import ADAM
from solitaire_envs.core.errors import InputError

_MUON = {"momentum": 0.9, "adjust_lr_fn": "match_rms_adamw"}  # so one learning rate serves both


class Optimizers:
    def __init__(self, network: nn.Module, name: str) -> None:
        self._parameters = list(network.parameters())
        matrices = [each for each in self._parameters if name == "muon" and _is_matrix(each)]
        others = [each for each in self._parameters if name != "muon" or not _is_matrix(each)]
        self._all: list[torch.optim.Optimizer] = []
        if others:
            self._all.append(torch.optim.Adam(others, **ADAM))  # type: ignore[arg-type]
        if matrices:
            if not hasattr(torch.optim, "Muon"):
                raise InputError(f'optimizer = "muon" needs torch 2.9 or later, not {torch.__version__}.')
            self._all.append(torch.optim.Muon(matrices, **_MUON))  # type: ignore[arg-type]

    def set_rate(self, rate: float) -> None:
        for optimizer in self._all:
            optimizer.param_groups[0]["lr"] = rate

    def step(self) -> None:
        for optimizer in self._all:
            optimizer.step()

    def moments(self) -> Tensors:
        """Each is named after the index of its parameter in the network."""
        return {
            f"{index}.{name}": as_array(moment)
            for optimizer in self._all
            for index, parameter in enumerate(self._parameters)
            for name, moment in optimizer.state.get(parameter, {}).items()
        }

    def restore(self, moments: Tensors) -> None:
        by_parameter: dict[nn.Parameter, dict[str, torch.Tensor]] = {each: {} for each in self._parameters}
        for key, moment in moments.items():
            index, name = key.split(".")
            by_parameter[self._parameters[int(index)]][name] = torch.tensor(moment)
        for optimizer in self._all:
            own = (by_parameter[parameter] for parameter in optimizer.param_groups[0]["params"])
            state = {index: each for index, each in enumerate(own) if each}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})


def _is_matrix(parameter: nn.Parameter) -> bool:
    return parameter.ndim == 2 and min(parameter.shape) > 1
