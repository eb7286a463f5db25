"""Where episodes begin: at training deals, or along a list of deals or of positions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from solitaire_envs.core.deals import DEAL_LIMIT, FIRST_TRAINING_DEAL
from solitaire_envs.core.errors import InputError, brief
from solitaire_envs.jit.chance import random_below
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, records
from solitaire_envs.jit.machine import copy_record
from solitaire_envs.runtime.views import View

NEXT_DEAL, GIVEN_POSITION = -2, -1  # what stands in for a deal number

# One env's list. Envs may follow different lists, so all lists of a kind lie end to end in one pool.
LISTING = record_type(
    first=np.int32,
    length=np.int32,  # 0 for no list
    turn=np.int32,  # of the `stride` envs that share the list
    stride=np.int32,
    of_positions=np.bool_,
)


@jitable
def next_start(episode: Record, shuffled: bool, deals: Array, positions: Array) -> int:
    """The next deal's number; or GIVEN_POSITION, once the next position is in the episode's state."""
    listing = episode.listing
    if listing.length == 0:
        return FIRST_TRAINING_DEAL + random_below(episode, DEAL_LIMIT - FIRST_TRAINING_DEAL)
    if shuffled:
        index = random_below(episode, int(listing.length))
    else:
        index = episode.cursor % listing.length
        episode.cursor = index + listing.stride
    if listing.of_positions:
        copy_record(episode.state, positions[listing.first + index])
        return GIVEN_POSITION
    return deals[listing.first + index]


def checked_states(view: View, positions: Any) -> Array:
    """The state of each position in a sequence, or of a lone one."""
    positions = [positions] if isinstance(positions, Mapping) else positions
    if not isinstance(positions, Sequence | np.ndarray) or isinstance(positions, str) or len(positions) == 0:
        raise InputError(f"positions must be a list of at least one position, not {brief(positions)}.")
    states = records(len(positions), view.steps.state)
    for index, position in enumerate(positions):
        try:
            states[index] = view.state_of(position)[0]
        except InputError as error:
            raise InputError(f"positions[{index}]: {error}") from None
    return states


def follow(episodes: Array, rows: Array, pool: Array, items: Array) -> Array:
    """Let these envs share a list of deals or of states, from its start. Returns the new pool of that kind."""
    listings, of_positions = episodes["listing"], pool.dtype.names is not None
    listings["length"][rows] = 0
    pool = _still_used(pool, listings, (listings["length"] > 0) & (listings["of_positions"] == of_positions))
    listings["first"][rows], listings["length"][rows] = len(pool), len(items)
    listings["stride"][rows], listings["of_positions"][rows] = len(rows), of_positions
    listings["turn"][rows] = episodes["cursor"][rows] = np.arange(len(rows))
    return np.concatenate([pool, items], dtype=pool.dtype)


def _still_used(pool: Array, listings: Array, users: Array) -> Array:
    """Drop the lists that no env follows, so that a long curriculum does not fill the memory."""
    firsts, examples, which = np.unique(listings["first"][users], return_index=True, return_inverse=True)
    lengths = listings["length"][users][examples]
    listings["first"][users] = (np.cumsum(lengths) - lengths)[which]
    kept = [pool[first : first + length] for first, length in zip(firsts, lengths, strict=True)]
    return np.concatenate([pool[:0], *kept], dtype=pool.dtype)
