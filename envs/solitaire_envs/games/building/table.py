"""The state of a described game, and how cards enter and leave its places. The rules are in rules.py.

One record holds the cards and the description, so every described game runs the same compiled code. The piles lie
end to end in one array, bottom card first, and the talon follows them: the waste and the stock as one row, with a
mark that dealing moves along. With two decks or fewer suits, a card's number stands for all its twins.
"""

import numpy as np

from solitaire_envs.core.cards import (
    CARD_LIMIT,
    DECK,
    FIRST_CARD,
    FULL_DECK,
    KING,
    NO_CARD,
    SUITS,
    bit,
    is_red,
    make_card,
    rank_of,
    suit_of,
)
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import load_word, lowest_bit, move_bytes, store_word

MOST_PILES = 13
MOST_CELLS = 8
MOST_CARDS = 2 * DECK
TALON = MOST_PILES  # its index in `starts`, as if it were one more pile

# A state holds each of a description's words as its index.
BUILDS = ("alternate", "suit", "colour", "other_suit", "any")
BUILD_ALTERNATE, BUILD_SUIT, BUILD_COLOUR, BUILD_OTHER_SUIT, BUILD_ANY = range(5)
MOVES = ("card", "run", "suit_run", "any")
MOVE_CARD, MOVE_RUN, MOVE_SUIT_RUN, MOVE_ANY = range(4)
EMPTIES = ("any", "king", "none")
EMPTY_TAKES_ANY, EMPTY_TAKES_KING, EMPTY_TAKES_NONE = range(3)
STOCKS = ("none", "waste", "piles")
NO_STOCK, STOCK_TO_WASTE, STOCK_TO_PILES = range(3)

PILE_ITEMS = 16  # in an array with an item for each pile. As bytes they fill two words
_LATER = np.triu(np.ones((PILE_ITEMS, PILE_ITEMS), np.int8), 1).view(np.int64)  # a 1 for each pile after one
STATE = record_type(
    # Sets of cards that follow from `raised`.
    wanted=np.int64,  # those that a foundation needs next
    pending=np.int64,  # those of which a twin is not yet on a foundation
    safe=np.int64,  # the wanted cards that no other could need to lie on
    pass_number=np.int32,
    passes=np.int32,  # 0 for no limit
    cards=(np.int8, MOST_CARDS + 8),  # then NO_CARD, with room to read a word past the last
    starts=(np.int8, PILE_ITEMS),  # where each pile starts in `cards`; then the talon; then the end
    face_down=(np.int8, PILE_ITEMS),
    cell=(np.int8, MOST_CELLS),
    raised=(np.int8, CARD_LIMIT + SUITS),  # twins of each card on the foundations. Rank 0 counts the foundations
    cleared=np.int8,
    drawn=np.int8,  # so many cards of the talon are the waste; the rest are the stock
    idle_turns=np.int8,  # of the waste, since the last move that was no deal
    # The description.
    dealt=(np.int8, MOST_PILES),
    dealt_face_down=(np.int8, MOST_PILES),
    foundations=(np.int8, SUITS),  # how many each suit has
    n_cards=np.int8,
    n_piles=np.int8,
    n_cells=np.int8,
    filled_cells=np.int8,
    build=np.int8,
    move=np.int8,
    empty=np.int8,
    stock=np.int8,
    draw=np.int8,
    by_runs=np.bool_,
    fill_gaps=np.bool_,
    aces_first=np.bool_,
    take_back=np.bool_,
    auto_play=np.bool_,  # whole runs go up by themselves; or in FreeCell, safe cards
    open_cards=np.bool_,
    microsoft_deals=np.bool_,  # FreeCell's
    # The numbering of actions.
    n_targets=np.int8,
    first_group_action=np.int16,
    n_actions=np.int16,
)


ALL_CARDS = sum(bit(card) for card in FULL_DECK)
ALL_CLUBS = sum(bit(card) for card in FULL_DECK[::SUITS])
LOWER_OF_SUIT = np.array([ALL_CLUBS << suit_of(card) & (bit(card) - 1) for card in range(CARD_LIMIT)])
"""For each card, the set of those that must go up before it."""


def _builds_on(build: int, card: int, host: int) -> bool:
    same_suit = suit_of(card) == suit_of(host)
    same_colour = is_red(card) == is_red(host)
    suits_fit = {
        BUILD_ALTERNATE: not same_colour,
        BUILD_SUIT: same_suit,
        BUILD_COLOUR: same_colour,
        BUILD_OTHER_SUIT: not same_suit,
        BUILD_ANY: True,
    }
    return min(card, host) >= FIRST_CARD and rank_of(card) == rank_of(host) - 1 and suits_fit[build]


ACCEPTS = np.zeros((len(BUILDS), CARD_LIMIT), np.int64)
"""For each way to build and each card, the set of cards that may go on it."""
HOSTS = np.zeros_like(ACCEPTS)
"""Likewise, the set of cards that it may go on."""
for _build in range(len(BUILDS)):
    for _card in FULL_DECK[:-SUITS]:
        for _host in range(make_card(rank_of(_card) + 1, 0), make_card(rank_of(_card) + 2, 0)):
            if _builds_on(_build, _card, _host):
                ACCEPTS[_build, _host] |= bit(_card)
                HOSTS[_build, _card] |= bit(_host)

CARRIERS = np.zeros((len(MOVES), *HOSTS.shape), np.int64)
"""For each way to move and to build, and each card, the set of cards that may take it along if it lies on them."""
CARRIERS[MOVE_RUN] = HOSTS
CARRIERS[MOVE_SUIT_RUN] = HOSTS[BUILD_SUIT]
CARRIERS[MOVE_ANY] = ALL_CARDS

_ACES_AND_TWOS = bit(make_card(3, 0)) - 1
_BYTE = 127  # masking a stored value widens it, and shows the compiler that it is no negative index


@jitable
def start_of(state: Record, pile: int) -> int:
    return int(state.starts[pile]) & _BYTE


@jitable
def end_of(state: Record, pile: int) -> int:
    return int(state.starts[pile + 1]) & _BYTE


@jitable
def size_of(state: Record, pile: int) -> int:
    return end_of(state, pile) - start_of(state, pile)


@jitable
def first_face_up(state: Record, pile: int) -> int:
    """The index in `cards` of a pile's lowest face-up card."""
    return start_of(state, pile) + (int(state.face_down[pile]) & _BYTE)


@jitable
def card_at(state: Record, index: int) -> int:
    return int(state.cards[max(index, 0)]) & _BYTE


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
def accepted_by(state: Record, host: int) -> int:
    """The set of cards that may be built on a card."""
    return int(ACCEPTS[state.build & _BYTE, host])


@jitable
def hosts_of(state: Record, card: int) -> int:
    """The set of cards that a card may be built on."""
    return int(HOSTS[state.build & _BYTE, card])


@jitable
def accepts(state: Record, host: int, card: int) -> bool:
    return hosts_of(state, card) >> host & 1 != 0


@jitable
def moves_with(state: Record, lower: int, upper: int) -> bool:
    """Whether a face-up card may take the one that lies on it along."""
    return CARRIERS[state.move & _BYTE, state.build & _BYTE, upper] >> lower & 1 != 0


@jitable
def continues_suit(under: int, card: int) -> bool:
    """Whether a card lies on the next higher one of its suit."""
    return under == card + SUITS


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
    top = (lowest_bit(wanted) if wanted else make_card(KING + 1, suit)) - SUITS
    return top * (top >= FIRST_CARD)


@jitable
def _shift_later_piles(state: Record, pile: int, count: int) -> None:
    """Eight starts at a time. Each stays within its byte, so none carries into the next."""
    for word in range(PILE_ITEMS // 8):
        store_word(state.starts, 8 * word, load_word(state.starts, 8 * word) + count * int(_LATER[pile, word]))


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
    _review_card(state, card + SUITS)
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
    exists = card < CARD_LIMIT
    is_wanted = exists & (state.raised[card - SUITS] > state.raised[card]) & (not state.by_runs)
    is_pending = exists & (state.raised[suit_of(card)] > state.raised[card])
    state.wanted = state.wanted & ~bit(card) | int(is_wanted) << card
    state.pending = state.pending & ~bit(card) | int(is_pending) << card


@jitable
def _review_safety(state: Record) -> None:
    """A Two could hold only an Ace, which can always go up itself."""
    state.safe = state.wanted & _ACES_AND_TWOS
    untested = int(state.wanted)
    while untested:
        card = lowest_bit(untested)
        untested &= untested - 1
        state.safe |= int(accepted_by(state, card) & state.pending == 0) << card
