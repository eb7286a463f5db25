"""The moves of a removal game, and the actions that they are numbered as.

A *source* is where a free card can lie. A game numbers its own: the places of the shape, the piles, and with a waste
its top card and the stock's next. The actions are every source with every heap; or else every source alone, if any rank
leaves alone, and then every pair of sources. `deal` comes last, if the game has it.
"""

from typing import Any

import numpy as np

from solitaire_envs.games.language import Description
from solitaire_envs.games.removal.description import has_deal, lone_ranks
from solitaire_envs.games.removal.shapes import count_places
from solitaire_envs.games.removal.table import MOST_PILES, MOST_PLACES, STOCK_REFILLS
from solitaire_envs.jit.compiling import Record, jitable

MOST_SOURCES = MOST_PLACES + MOST_PILES + 2
NO_SOURCE = -1

_LATER_SOURCE = np.array([later for later in range(MOST_SOURCES) for _ in range(later)], np.int8)  # of each pair
MOST_ACTIONS = MOST_SOURCES + len(_LATER_SOURCE) + 1


@jitable
def waste_source(state: Record) -> int:
    """The stock's next card is the source after it."""
    return int(state.n_places) + int(state.n_piles)


@jitable
def _pairs_among(sources: int) -> int:
    return sources * (sources - 1) >> 1


@jitable
def heap_action(state: Record, source: int, heap: int) -> int:
    return source * int(state.n_heaps) + heap


@jitable
def lone_action(source: int) -> int:
    return source


@jitable
def pair_action(state: Record, earlier: int, later: int) -> int:
    return int(state.first_pair) + _pairs_among(later) + earlier


@jitable
def deal_action(state: Record) -> int:
    """A number that is no action, in a game without `deal`."""
    return int(state.n_actions) - int(0 < state.stock < STOCK_REFILLS)


@jitable
def sources_of(state: Record, action: int) -> tuple[int, int]:
    """For any action but `deal`: its source and NO_SOURCE; or the earlier and the later source of a pair."""
    if state.n_heaps:
        return action // int(state.n_heaps), NO_SOURCE
    pair = action - int(state.first_pair)
    if pair < 0:
        return action, NO_SOURCE
    later = int(_LATER_SOURCE[pair])
    return pair - _pairs_among(later), later


@jitable
def heap_of(state: Record, action: int) -> int:
    return action % int(state.n_heaps)


def numbering(full: Description) -> dict[str, Any]:
    """The fields of the state that number the actions."""
    sources = len(source_names(full))
    singles = sources * len(_single_targets(full))
    pairs = 0 if full["heaps"] else _pairs_among(sources)
    return {"n_sources": sources, "first_pair": singles, "n_actions": singles + pairs + has_deal(full)}


def action_names(full: Description) -> tuple[str, ...]:
    sources = source_names(full)
    names = [f"{source}>{target}" for source in sources for target in _single_targets(full)]
    if not full["heaps"]:
        names += [f"{earlier}+{later}" for index, later in enumerate(sources) for earlier in sources[:index]]
    return (*names, "deal") if has_deal(full) else tuple(names)


def place_names(full: Description) -> tuple[str, ...]:
    return tuple(f"p{place}" for place in range(count_places(full["shape"])))


def pile_names(full: Description) -> tuple[str, ...]:
    return tuple(f"t{pile}" for pile in range(len(full["piles"] or ())))


def heap_names(full: Description) -> tuple[str, ...]:
    return tuple(f"h{heap}" for heap in range(len(full["heaps"] or ())))


def source_names(full: Description) -> tuple[str, ...]:
    """`s` is among them whatever `stock_top` says, so that this option changes no action's number."""
    talon = ("w", "s") if full["stock"] == "waste" else ()
    return *place_names(full), *pile_names(full), *talon


def _single_targets(full: Description) -> tuple[str, ...]:
    return ("x",) if lone_ranks(full) else heap_names(full)
