"""Which of an evaluation's players are compiled ahead, on the other cores."""

import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from solitaire_agents.playing.arena import Arena, play_batch
from solitaire_agents.policies.policy import Policy
from solitaire_envs.jit.ahead import CompilingAhead
from solitaire_envs.registry import origins_of

Result = TypeVar("Result")

_DEALS = np.array([1, 2])  # any will do, but a lone row would give some arrays another type


def compiling_ahead(work: Callable[..., Result], players: Sequence[tuple[Arena, Policy]]) -> Callable[..., Result]:
    """`work`, which is to play `players`. Users' policies and games are not rehearsed, for they may do anything."""
    ours = [(arena, policy) for arena, policy in players if policy.is_built_in and not any(origins_of(arena.game))]
    one_of_each_kind = {(arena.game.rules, policy.name): (arena, policy) for arena, policy in ours}
    return CompilingAhead(work, [functools.partial(play_batch, *each, _DEALS) for each in one_of_each_kind.values()])
