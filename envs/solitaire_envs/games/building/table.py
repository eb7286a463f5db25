"""The state of a described game, and how cards enter and leave its places. The rules are in rules.py.

One record holds the cards and the description, so every described game runs the same compiled code. The *stacks* are
the piles and then those of the reserve. They lie end to end in one array, bottom card first, and the talon follows
them: the waste and the stock as one row, with a mark that dealing moves along. With two decks or fewer suits, a card's
number stands for all its twins.
"""

import numpy as np

from solitaire_envs.core.cards import CARD_LIMIT, DECK, FIRST_CARD, KING, NO_CARD, SUITS, bit, cards_of_rank, suit_of
from solitaire_envs.games.building.ranks import (
    ALL_CLUBS,
    BYTE,
    accepted_by,
    card_before,
    card_of_height,
    following,
    next_up,
)
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.counts import add_to_each
from solitaire_envs.jit.machine import lowest_bit, move_bytes

MOST_PILES = 18
MOST_RESERVES = 16
MOST_STACKS = MOST_PILES + MOST_RESERVES
MOST_CELLS = 8
MOST_CARDS = 2 * DECK
TALON = MOST_STACKS  # its index in `starts`, as if it were one more stack

# A state holds each of a description's words as its index.
EMPTIES = ("any", "king", "none")
EMPTY_TAKES_ANY, EMPTY_TAKES_KING, EMPTY_TAKES_NONE = range(3)
STOCKS = ("none", "waste", "piles")
NO_STOCK, STOCK_TO_WASTE, STOCK_TO_PILES = range(3)
REFILLS = ("none", "reserve", "stock")
NO_REFILL, REFILL_FROM_RESERVE, REFILL_FROM_STOCK = range(3)
AUTO_CARDS = ("none", "safe", "all")
NO_AUTO_CARDS, AUTO_SAFE_CARDS, AUTO_ALL_CARDS = range(3)

_STACK_ITEMS = 40  # whole words, with room for the talon and its end
STATE = record_type(
    # Sets of cards that follow from `raised`.
    wanted=np.int64,  # those that a foundation needs next
    pending=np.int64,  # those of which a twin is not yet on a foundation
    safe=np.int64,  # the wanted cards that no other could need to lie on
    pass_number=np.int32,
    passes=np.int32,  # 0 for no limit
    cards=(np.int8, MOST_CARDS + 8),  # then NO_CARD, with room to read a word past the last
    starts=(np.int8, _STACK_ITEMS),  # where each stack starts in `cards`; then the talon; then the end
    face_down=(np.int8, _STACK_ITEMS),
    cell=(np.int8, MOST_CELLS),
    raised=(np.int8, CARD_LIMIT + SUITS),  # twins of each card on the foundations. Rank 0 counts the foundations
    cleared=np.int8,
    drawn=np.int8,  # so many cards of the talon are the waste; the rest are the stock
    idle_turns=np.int8,  # of the waste, since the last move that was no deal
    base_rank=np.int8,  # which starts the foundations
    # The description.
    dealt=(np.int8, MOST_STACKS),
    dealt_face_down=(np.int8, MOST_PILES),
    foundations=(np.int8, SUITS),  # how many each suit has
    n_cards=np.int8,
    n_piles=np.int8,
    n_stacks=np.int8,
    n_cells=np.int8,
    filled_cells=np.int8,
    build=np.int8,
    group_build=np.int8,  # how cards must be built to move together
    move=np.int8,
    empty=np.int8,
    stock=np.int8,
    draw=np.int8,
    refill=np.int8,
    auto_cards=np.int8,
    both_ways=np.bool_,
    wrap=np.bool_,
    deals_base=np.bool_,
    kings_sunk=np.bool_,
    reserve_down=np.bool_,
    by_runs=np.bool_,
    fill_gaps=np.bool_,
    aces_first=np.bool_,
    take_back=np.bool_,
    auto_play=np.bool_,
    open_cards=np.bool_,
    microsoft_deals=np.bool_,
    # The numbering of actions.
    n_targets=np.int8,
    first_group_action=np.int16,
    n_actions=np.int32,
)


@jitable
def start_of(state: Record, pile: int) -> int:
    return int(state.starts[pile]) & BYTE


@jitable
def end_of(state: Record, pile: int) -> int:
    return int(state.starts[pile + 1]) & BYTE


@jitable
def size_of(state: Record, pile: int) -> int:
    return end_of(state, pile) - start_of(state, pile)


@jitable
def first_face_up(state: Record, pile: int) -> int:
    """The index in `cards` of a pile's lowest face-up card."""
    return start_of(state, pile) + (int(state.face_down[pile]) & BYTE)


@jitable
def card_at(state: Record, index: int) -> int:
    return int(state.cards[max(index, 0)]) & BYTE


@jitable
def top_card(state: Record, pile: int) -> int:
    """NO_CARD for an empty pile."""
    return card_at(state, end_of(state, pile) - 1) * (size_of(state, pile) > 0)


@jitable
def waste_top(state: Record) -> int:
    return card_at(state, start_of(state, TALON) + int(state.drawn) - 1) if state.drawn else NO_CARD


@jitable
def stock_size(state: Record) -> int:
    return size_of(state, TALON) - int(state.drawn)


@jitable
def stock_is_hidden(state: Record) -> bool:
    return state.pass_number == 1 and stock_size(state) > 0 and not state.open_cards


@jitable
def stock_goes_to_piles(state: Record) -> bool:
    """Whether cards are still to be dealt onto the piles."""
    return state.stock == STOCK_TO_PILES and stock_size(state) > 0


@jitable
def can_refill(state: Record) -> bool:
    """Whether a pile that was emptied now would get a card."""
    if state.refill == NO_REFILL:
        return False
    return size_of(state, state.n_piles if state.refill == REFILL_FROM_RESERVE else TALON) > 0


@jitable
def reserve_tops(state: Record) -> int:
    """The set of the reserve's cards that are face up and free."""
    cards = 0
    for stack in range(state.n_piles, state.n_stacks):
        cards |= bit(top_card(state, stack)) * (first_face_up(state, stack) < end_of(state, stack))
    return cards


@jitable
def covered_in_reserve(state: Record) -> int:
    """How many of its cards lie under another."""
    count = 0
    for stack in range(state.n_piles, state.n_stacks):
        count += max(size_of(state, stack) - 1, 0)
    return count


@jitable
def gaps_of(state: Record) -> int:
    """The set of empty piles."""
    gaps = 0
    for pile in range(state.n_piles):
        gaps |= bit(pile) * (size_of(state, pile) == 0)
    return gaps


@jitable
def count_free_cells(state: Record) -> int:
    count = 0
    for cell in range(state.n_cells):
        count += state.cell[cell] == NO_CARD
    return count


@jitable
def free_cell(state: Record) -> int:
    """The leftmost, or -1."""
    for cell in range(state.n_cells):
        if state.cell[cell] == NO_CARD:
            return cell
    return -1


@jitable
def foundation_top(state: Record, suit: int) -> int:
    """For a suit that has one foundation. NO_CARD if that is empty."""
    wanted = state.wanted & ALL_CLUBS << suit
    top = card_before(state, lowest_bit(wanted)) if wanted else card_of_height(state, KING, suit)
    return top * (top >= FIRST_CARD)


@jitable
def _shift_later_piles(state: Record, pile: int, count: int) -> None:
    add_to_each(state.starts, -bit(pile + 1), count)  # a negated power of two has every higher bit set


@subroutine
def lift(state: Record, pile: int, index: int, count: int, hand: Array) -> None:
    """Take `count` cards, at least one, from `index` on out of a pile or the talon, into `hand`."""
    end = end_of(state, TALON)
    hand[0] = state.cards[index]  # apart from the loop, which compiles to a call
    for card in range(1, count):
        hand[card] = state.cards[index + card]
    move_bytes(state.cards, index, index + count, end - index - count)
    state.cards[end - 1] = NO_CARD
    for card in range(1, count):
        state.cards[end - 1 - card] = NO_CARD
    _shift_later_piles(state, pile, -count)


@subroutine
def lay(state: Record, pile: int, count: int, hand: Array) -> None:
    """Put the first `count` cards of `hand` on a pile, or at the talon's end."""
    index = end_of(state, pile)
    move_bytes(state.cards, index + count, index, end_of(state, TALON) - index)
    for card in range(count):
        state.cards[index + card] = hand[card]
    _shift_later_piles(state, pile, count)


@subroutine
def count_up(state: Record, card: int, change: int) -> None:
    """Add a card to the foundations, or with a `change` of -1 take it off them."""
    state.raised[card] += change
    state.cleared += change
    _review_card(state, card)
    _review_card(state, following(card))
    _review_safety(state)


@subroutine
def review_foundations(state: Record) -> None:
    """Bring all that follows from `raised` up to date."""
    state.wanted = state.pending = state.cleared = 0
    for suit in range(SUITS):
        state.raised[suit] = state.foundations[suit]
    for card in range(FIRST_CARD, CARD_LIMIT):
        state.cleared += state.raised[card]
        _review_card(state, card)
    _review_safety(state)


@jitable
def _review_card(state: Record, card: int) -> None:
    is_wanted = (state.raised[card_before(state, card)] > state.raised[card]) & (not state.by_runs)
    is_pending = state.raised[suit_of(card)] > state.raised[card]
    state.wanted = state.wanted & ~bit(card) | int(is_wanted) << card
    state.pending = state.pending & ~bit(card) | int(is_pending) << card


@jitable
def _review_safety(state: Record) -> None:
    """Aces are safe, or whatever the base is. So are Twos, if they could hold only an Ace, which can go up itself."""
    lowest = cards_of_rank(state.base_rank)
    state.safe = state.wanted & (lowest | next_up(state, lowest) * (not state.both_ways))
    untested = int(state.wanted)
    while untested:
        card = lowest_bit(untested)
        untested &= untested - 1
        guests = accepted_by(state, card) & state.pending & ~bit(following(card))  # that one could follow it up
        state.safe |= int(guests == 0) << card
