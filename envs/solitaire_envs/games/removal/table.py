"""The state of a removal game, and how cards enter and leave its places. The rules are in rules.py.

One record holds the cards and the description, so every removal game runs the same compiled code. Each place of the
shape holds one card. All other cards lie in stacks, end to end in one array and bottom card first: the piles, then the
talon, then the heaps. The talon is the waste and the stock as one row, with a mark that dealing moves along.
"""

import numpy as np

from solitaire_envs.core.cards import ACE, CARD_LIMIT, DECK, KING, NO_CARD, bit
from solitaire_envs.jit.compiling import Record, jitable, record_type
from solitaire_envs.jit.counts import items_above
from solitaire_envs.jit.machine import add_items, move_bytes, subtract_items

MOST_PLACES = 64
MOST_PILES = 18
MOST_HEAPS = 8
MOST_CARDS = 2 * DECK
RANK_LIMIT = 16  # the length of an array that has an item for each rank

# Stacks. A pile is its own number.
TALON = MOST_PILES
FIRST_HEAP = TALON + 1
STACKS = FIRST_HEAP + MOST_HEAPS

# A state holds each of a description's words as its index.
STOCKS = ("none", "heap", "waste", "piles", "refill")
NO_STOCK, STOCK_TO_HEAP, STOCK_TO_WASTE, STOCK_TO_PILES, STOCK_REFILLS = range(5)
DEALT = 2  # in `heap_cards`, for a heap that is dealt a card

_STARTS = 32  # room for STACKS + 1 values, as one vector of the processor
STATE = record_type(
    pass_number=np.int32,
    passes=np.int32,  # 0 for no limit
    places=(np.int8, MOST_PLACES),  # of the shape, with NO_CARD in an empty one
    blockers=(np.int8, MOST_PLACES),  # how many cards cover each place
    cards=(np.int8, MOST_CARDS + 8),  # then NO_CARD, with room to read a word past the last
    starts=(np.int8, _STARTS),  # where each stack starts in `cards`; then the end
    gone=(np.int8, CARD_LIMIT),  # twins of each card that have left by `match`, or that a given position lacked
    in_shape=np.int8,  # its cards
    staying=np.int8,  # the cards in play whose rank can never leave
    drawn=np.int8,  # so many cards of the talon are the waste; the rest are the stock
    idle_turns=np.int8,  # of the waste, since the last move that was no deal
    # The description.
    partners=(np.int16, RANK_LIMIT),  # for each rank, the set of ranks that it pairs with, or goes on in a heap
    alone=np.int16,  # the set of ranks that leave alone
    first_beneath=(np.int8, MOST_PLACES),  # a place covers `n_beneath` places from this one on
    n_beneath=(np.int8, MOST_PLACES),
    dealt=(np.int8, MOST_PILES),
    heap_cards=(np.int8, MOST_HEAPS),  # what each starts with: NO_CARD, DEALT or a card
    decks=np.int8,
    n_places=np.int8,
    n_piles=np.int8,
    n_heaps=np.int8,  # 0 in a game of pairs
    to_clear=np.int8,
    stock=np.int8,
    draw=np.int8,
    layout_wins=np.bool_,
    covered_down=np.bool_,
    wrap=np.bool_,
    stock_top=np.bool_,
    open_cards=np.bool_,
    # The numbering of actions.
    n_sources=np.int8,
    first_pair=np.int16,
    n_actions=np.int16,
)

_LATER_TYPE = record_type(ones=(np.int8, _STARTS))
_LATER = np.array([(np.arange(_STARTS) > stack,) for stack in range(STACKS)], _LATER_TYPE)
"""For each stack, a 1 for every start that follows it."""

EVERY_RANK = bit(KING + 1) - bit(ACE)
_WRAPPED = np.zeros(RANK_LIMIT, np.int64)
_WRAPPED[[ACE, KING]] = bit(KING), bit(ACE)
_BYTE = 127  # masking a stored value widens it, and shows the compiler that it is no negative index


@jitable
def start_of(state: Record, stack: int) -> int:
    return int(state.starts[stack]) & _BYTE


@jitable
def end_of(state: Record, stack: int) -> int:
    return int(state.starts[stack + 1]) & _BYTE


@jitable
def size_of(state: Record, stack: int) -> int:
    return end_of(state, stack) - start_of(state, stack)


@jitable
def card_at(state: Record, index: int) -> int:
    return int(state.cards[max(index, 0)]) & _BYTE


@jitable
def card_in(state: Record, place: int) -> int:
    """Of the shape. NO_CARD for an empty place."""
    return int(state.places[place]) & _BYTE


@jitable
def filled_places(state: Record) -> int:
    """The set of the shape's places that hold a card."""
    return items_above(state.places, NO_CARD)


@jitable
def free_places(state: Record) -> int:
    """The set of those whose card is not covered."""
    return filled_places(state) & ~items_above(state.blockers, 0)


@jitable
def top_card(state: Record, stack: int) -> int:
    """NO_CARD for an empty pile or heap."""
    return card_at(state, end_of(state, stack) - 1) * (size_of(state, stack) > 0)


@jitable
def stock_start(state: Record) -> int:
    """The index in `cards` of the stock's next card."""
    return start_of(state, TALON) + (int(state.drawn) & _BYTE)


@jitable
def stock_size(state: Record) -> int:
    return end_of(state, TALON) - stock_start(state)


@jitable
def waste_top(state: Record) -> int:
    return card_at(state, stock_start(state) - 1) * (state.drawn > 0)


@jitable
def layout_size(state: Record) -> int:
    """The cards of the shape and the piles."""
    return int(state.in_shape) + start_of(state, TALON)


@jitable
def partners_of(state: Record, rank: int) -> int:
    """The set of ranks that a rank pairs with; or with heaps, the set of its neighbours."""
    return int(state.partners[rank]) | int(_WRAPPED[rank]) * int(state.wrap)


@jitable
def leaves_alone(state: Record, rank: int) -> bool:
    return state.alone >> rank & 1 != 0


@jitable
def can_ever_leave(state: Record, rank: int) -> bool:
    return state.partners[rank] != 0 or leaves_alone(state, rank)


@jitable
def change_blockers(state: Record, place: int, change: int) -> None:
    """Of the places that this one covers."""
    first = int(state.first_beneath[place]) & _BYTE
    for beneath in range(first, first + state.n_beneath[place]):
        state.blockers[beneath] += change


@jitable
def lift_from_shape(state: Record, place: int) -> int:
    card = card_in(state, place)
    state.places[place] = NO_CARD
    state.in_shape -= 1
    change_blockers(state, place, -1)
    return card


@jitable
def lift(state: Record, stack: int, index: int) -> int:
    """Take the card at `index` out of its stack."""
    card = card_at(state, index)
    move_bytes(state.cards, index, index + 1, start_of(state, STACKS) - index)
    subtract_items(state.starts, _LATER[stack].ones)
    return card


@jitable
def lay(state: Record, stack: int, card: int) -> None:
    """Put a card on a pile or a heap, or at the talon's end."""
    index = end_of(state, stack)
    move_bytes(state.cards, index + 1, index, start_of(state, STACKS) - index)
    state.cards[index] = card
    add_items(state.starts, _LATER[stack].ones)
