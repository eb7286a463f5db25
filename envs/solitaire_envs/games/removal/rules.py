"""The rules of every removal game. docs/removal.md states them in words."""

import numpy as np

from solitaire_envs.core.cards import CARD_LIMIT, DECK, FIRST_CARD, NO_CARD, bit, rank_of
from solitaire_envs.core.shuffles import NEW_DECK, permute
from solitaire_envs.games.removal.moves import (
    MOST_SOURCES,
    NO_SOURCE,
    deal_action,
    heap_action,
    heap_of,
    lone_action,
    pair_action,
    sources_of,
    waste_source,
)
from solitaire_envs.games.removal.table import (
    DEALT,
    EVERY_RANK,
    FIRST_HEAP,
    MOST_CARDS,
    STOCK_REFILLS,
    STOCK_TO_HEAP,
    STOCK_TO_PILES,
    STOCK_TO_WASTE,
    TALON,
    can_ever_leave,
    card_at,
    card_in,
    change_blockers,
    end_of,
    free_places,
    lay,
    layout_size,
    leaves_alone,
    lift,
    lift_from_shape,
    partners_of,
    size_of,
    start_of,
    stock_size,
    stock_start,
    top_card,
    waste_top,
)
from solitaire_envs.games.waste import STALEMATE, draw_or_turn_over, has_pass_left
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import clear, copy_bytes, lowest_bit, scratch, unwritten
from solitaire_envs.jit.moves import allow

HAND = record_type(cards=(np.int8, MOST_CARDS))
FREE = record_type(
    count=np.int64,
    rank_set=np.int64,  # the set of their ranks
    sources=(np.int8, MOST_SOURCES + 1),
    ranks=(np.int8, MOST_SOURCES + 1),
)
"""The free cards of one position, in the order of their sources. `find_free` fills it."""


@jitable
def free_card(state: Record, source: int) -> int:
    """The card that a source offers, or NO_CARD."""
    if source < state.n_places:
        return card_in(state, source) * (state.blockers[source] == 0)
    if source < waste_source(state):
        return top_card(state, source - int(state.n_places))
    if source == waste_source(state):
        return waste_top(state)
    return card_at(state, stock_start(state)) if state.stock_top and stock_size(state) else NO_CARD


@jitable
def _list_free(free: Record, count: int, source: int, card: int) -> int:
    """Returns the set of its rank."""
    free.sources[count] = source
    free.ranks[count] = rank_of(card)
    return bit(rank_of(card))


@subroutine
def find_free(state: Record, free: Record) -> None:
    count = rank_set = 0
    places = free_places(state)
    while places:
        rank_set |= _list_free(free, count, lowest_bit(places), card_in(state, lowest_bit(places)))
        count += 1
        places &= places - 1
    for source in range(state.n_places, state.n_sources):
        card = free_card(state, source)
        rank_set |= _list_free(free, count, source, card)
        count += int(card != NO_CARD)
    free.count = count
    free.rank_set = rank_set & EVERY_RANK


@jitable
def taken_by(state: Record, heap: int) -> int:
    """The set of ranks that a heap takes."""
    top = top_card(state, FIRST_HEAP + heap)
    return EVERY_RANK if top == NO_CARD else partners_of(state, rank_of(top))


@jitable
def may_deal(state: Record) -> bool:
    if state.stock == STOCK_REFILLS:
        return False
    to_take_up = int(state.drawn) if state.stock == STOCK_TO_WASTE else start_of(state, TALON)
    return stock_size(state) > 0 or (to_take_up > 0 and has_pass_left(state))


@jitable
def _allow_heaps(state: Record, free: Record, moves: Array) -> None:
    for heap in range(state.n_heaps):
        taken = taken_by(state, heap)
        for i in range(free.count if taken & free.rank_set else 0):
            allow(moves, heap_action(state, int(free.sources[i]), heap), taken >> int(free.ranks[i]) & 1)


@jitable
def _allow_matches(state: Record, free: Record, moves: Array) -> None:
    earlier_ranks = 0
    for i in range(free.count):
        source = int(free.sources[i])
        rank = int(free.ranks[i])
        if leaves_alone(state, rank):
            allow(moves, lone_action(source), True)
        partners = partners_of(state, rank)
        for other in range(i if partners & earlier_ranks else 0):
            allow(moves, pair_action(state, int(free.sources[other]), source), partners >> int(free.ranks[other]) & 1)
        earlier_ranks |= bit(rank)


@subroutine
def legal_moves(state: Record, moves: Array) -> None:
    if state.idle_turns == STALEMATE:
        return
    free = unwritten(FREE)
    find_free(state, free)
    if state.n_heaps:
        _allow_heaps(state, free, moves)
    else:
        _allow_matches(state, free, moves)
    if may_deal(state):
        allow(moves, deal_action(state), True)


@jitable
def _draw(state: Record) -> int:
    return lift(state, TALON, stock_start(state))


@jitable
def _gather_piles(state: Record) -> None:
    """Into a new stock: the rightmost pile first, each from its bottom card."""
    hand = scratch(HAND).cards
    count = 0
    for pile in range(state.n_piles - 1, -1, -1):
        for index in range(start_of(state, pile), end_of(state, pile)):
            hand[count] = state.cards[index]
            count += 1
    copy_bytes(state.cards, 0, hand[:count])
    clear(state.starts[: TALON + 1])
    state.pass_number += 1
    state.idle_turns += state.passes == 0


@subroutine
def deal_from_stock(state: Record) -> None:
    if state.stock == STOCK_TO_WASTE:
        draw_or_turn_over(state, stock_size(state))
    elif state.stock == STOCK_TO_HEAP:
        lay(state, FIRST_HEAP, _draw(state))
    else:
        if stock_size(state) == 0:
            _gather_piles(state)
        for pile in range(min(int(state.n_piles), stock_size(state))):
            lay(state, pile, _draw(state))


@subroutine
def take(state: Record, source: int) -> int:
    """Lift the card that a source offers. A pile that this empties is not yet refilled."""
    if source < state.n_places:
        return lift_from_shape(state, source)
    pile = source - int(state.n_places)
    if pile < state.n_piles:
        return lift(state, pile, end_of(state, pile) - 1)
    state.drawn -= source == waste_source(state)
    return _draw(state)


@jitable
def refill(state: Record, source: int) -> None:
    """For a source that a card has just left."""
    pile = source - int(state.n_places)
    if state.stock == STOCK_REFILLS and pile >= 0 and size_of(state, pile) == 0 and stock_size(state):
        lay(state, pile, _draw(state))


@subroutine
def play(state: Record, action: int) -> None:
    if action == deal_action(state):
        deal_from_stock(state)
        return
    source, partner = sources_of(state, action)
    state.idle_turns = 0
    if state.n_heaps:
        lay(state, FIRST_HEAP + heap_of(state, action), take(state, source))
    else:
        state.gone[take(state, source)] += 1
    if partner != NO_SOURCE:
        state.gone[take(state, partner)] += 1
    refill(state, source)
    refill(state, partner)


@jitable
def clear_table(state: Record) -> None:
    clear(state.places)
    clear(state.cards)
    clear(state.starts)
    clear(state.gone)
    state.drawn = 0
    state.idle_turns = 0
    state.pass_number = 1


@subroutine
def review_table(state: Record) -> None:
    """Bring all that follows from `places` and `gone` up to date."""
    clear(state.blockers)
    state.in_shape = state.staying = 0
    for place in range(state.n_places):
        if state.places[place] != NO_CARD:
            state.in_shape += 1
            change_blockers(state, place, 1)
    for card in range(FIRST_CARD, CARD_LIMIT):
        if not can_ever_leave(state, rank_of(card)):
            state.staying += state.decks - state.gone[card]


@jitable
def _shuffle(state: Record, number: int, deck: Array) -> int:
    """Write the deal's cards without those that start a heap, and return their number."""
    size = DECK * int(state.decks)
    for first in range(0, size, DECK):
        copy_bytes(deck, first, NEW_DECK)
    permute(number, deck[:size])
    for named in state.heap_cards[: state.n_heaps]:
        if named >= FIRST_CARD:
            size -= 1
            is_found = False
            for index in range(size):
                is_found |= deck[index] == named
                deck[index] = deck[index + int(is_found)]
    return size


@subroutine
def deal_number(state: Record, number: int) -> None:
    deck = scratch(HAND).cards
    size = _shuffle(state, number, deck)
    clear_table(state)
    dealt = int(state.n_places)
    copy_bytes(state.places, 0, deck[:dealt])
    tallest = 0
    for count in state.dealt:
        tallest = max(tallest, int(count))
    for row in range(tallest):
        for pile in range(state.n_piles):
            if row < state.dealt[pile]:
                lay(state, pile, deck[dealt])
                dealt += 1
    for heap in range(state.n_heaps):
        if state.heap_cards[heap] == DEALT:
            lay(state, FIRST_HEAP + heap, deck[dealt])
            dealt += 1
        elif state.heap_cards[heap] != NO_CARD:
            lay(state, FIRST_HEAP + heap, state.heap_cards[heap])
    for card in deck[dealt:size]:
        lay(state, TALON, card)
    review_table(state)


@jitable
def cards_left(state: Record) -> int:
    """Those that stand in the way of a win."""
    if state.layout_wins:
        return layout_size(state)
    return layout_size(state) + size_of(state, TALON) - int(state.staying)


@jitable
def is_won(state: Record) -> bool:
    return cards_left(state) == 0


@jitable
def cleared(state: Record) -> int:
    """A stock that is bound for the piles counts as part of the layout, until that is empty."""
    to_come = stock_size(state) if state.layout_wins and state.stock >= STOCK_TO_PILES and not is_won(state) else 0
    return max(int(state.to_clear) - cards_left(state) - to_come, 0)


@jitable
def count_actions(state: Record) -> int:
    return int(state.n_actions)


@jitable
def is_one_way(state: Record, action: int) -> bool:
    """No card returns. Dealing does repeat positions, but the passes or the stalemate end that."""
    return True
