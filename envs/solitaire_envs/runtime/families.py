"""Steps for a batch of games of two families. A state has a field for each, and `family` says which is in use."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from solitaire_envs.core.game import Encoding
from solitaire_envs.jit.compiling import Record, jitable, record_type
from solitaire_envs.runtime.steps import Steps

FIELDS = ("first", "second")
_OF_A_STATE = "deal", "open_episode", "play", "list_actions", "cleared", "progress", "is_won", "shuffle_hidden"


class ShownSteps(NamedTuple):
    steps: Steps
    encoding: Encoding


def of_either(first: ShownSteps, second: ShownSteps) -> ShownSteps:
    """The two have the same spaces."""
    state = record_type(first=first.steps.state, second=second.steps.state, family=np.int64)
    functions = {name: _either(getattr(first.steps, name), getattr(second.steps, name)) for name in _OF_A_STATE}
    show = _either(first.encoding.write, second.encoding.write)
    return ShownSteps(replace(first.steps, state=state, **functions), replace(first.encoding, write=show))


def _either(first: Callable[..., Any], second: Callable[..., Any]) -> Any:
    @jitable
    def by_family(state: Record, *arguments: object) -> object:
        if state.family:
            return second(state.second, *arguments)
        return first(state.first, *arguments)

    return by_family
