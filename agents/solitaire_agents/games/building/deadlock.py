"""A quick proof of loss, for deals in which a few cards block each other and all the rest can be shifted without end.

Assume, generously, that a card which has once been on top of a pile stays there as a host for any number of others,
that a gap stays open, and that the talon is always at hand. Then moves only ever add to what is possible, and can be
made in any order. If some card could still never go up, as when it lies over both its hosts and a lower card of its
suit, the game is lost.
"""

import numpy as np

from solitaire_envs.core.cards import bit
from solitaire_envs.games.building.ranks import ALL_CARDS, MOVE_ANY, accepted_by_any, moves_with, next_up
from solitaire_envs.games.building.rules import gap_fillers
from solitaire_envs.games.building.table import NO_REFILL, STOCK_TO_PILES, TALON, card_at, end_of, start_of
from solitaire_envs.jit.compiling import Array, Record, driver, jitable, record_type
from solitaire_envs.jit.machine import scratch

_REACH = record_type(  # sets of cards
    free=np.int64,  # those that can come to lie on top, anywhere
    hosts=np.int64,  # those that can come to lie on top of a pile
    placeable=np.int64,  # those that a host or a gap takes
    raised=np.int64,  # those that can go up
)


@jitable
def _dig(state: Record, stack: int, reach: Record) -> None:
    """Into a pile or a reserve stack, as far as `reach` allows."""
    is_pile = stack < state.n_piles
    is_uncovered = is_unburdened = True  # the second also holds if the card can take along what lies on it
    for index in range(end_of(state, stack) - 1, start_of(state, stack) - 1, -1):
        card = card_at(state, index)
        if not is_uncovered:
            is_unburdened &= is_pile and moves_with(state, card, card_at(state, index + 1))
        reach.free |= bit(card) * is_uncovered
        reach.hosts |= bit(card) * (is_uncovered and is_pile)
        goes_up = is_uncovered and reach.raised & bit(card) != 0
        is_uncovered = goes_up or (is_unburdened and reach.placeable & bit(card) != 0)
        is_unburdened |= is_uncovered or (is_pile and state.move == MOVE_ANY)
    if is_pile and is_uncovered:
        reach.placeable |= gap_fillers(state)


@jitable
def cards_between(state: Record, first: int, end: int) -> int:
    cards = 0
    for index in range(first, end):
        cards |= bit(card_at(state, index))
    return cards


@driver
def is_deadlocked(states: Array) -> bool:
    """For `states[0]`. It finds nothing where cells take any card, or whole runs go up."""
    state = states[0]
    if state.n_cells or state.by_runs:
        return False
    reach = scratch(_REACH)
    reach.free = cards_between(state, start_of(state, TALON), end_of(state, TALON))
    if state.refill != NO_REFILL or state.stock == STOCK_TO_PILES:  # then cards land on the piles unasked
        reach.free |= cards_between(state, start_of(state, state.n_piles), start_of(state, TALON))
        reach.hosts = reach.free
    may_come_back = ALL_CARDS & ~state.pending if state.take_back else 0
    before = (-1, -1, -1, -1)
    while before != (reach.free, reach.hosts, reach.placeable, reach.raised):
        before = (reach.free, reach.hosts, reach.placeable, reach.raised)
        for stack in range(state.n_stacks):
            _dig(state, stack, reach)
        reach.raised |= reach.free & (state.wanted | next_up(state, reach.raised))
        reach.hosts |= (reach.free | may_come_back) & reach.placeable
        reach.placeable |= accepted_by_any(state, reach.hosts)
    return state.pending & ~reach.raised != 0
