"""How cards follow each other under a description: on the piles, and on the foundations.

On the piles a card goes on a *host*, by its rank and its suit. On a foundation the ranks go round from the *base*, and
a card's *height* is its place there, from 1 to 13. With the usual base, the Ace, that is its rank.
"""

from collections.abc import Callable

import numpy as np

from solitaire_envs.core.cards import (
    ACE,
    CARD_LIMIT,
    FIRST_CARD,
    FULL_DECK,
    KING,
    RANKS,
    SUITS,
    bit,
    cards_of_rank,
    is_red,
    make_card,
    rank_of,
    suit_of,
)
from solitaire_envs.jit.compiling import Array, Record, jitable

# A state holds each of a description's words as its index.
BUILDS = ("alternate", "suit", "colour", "other_suit", "any")
BUILD_ALTERNATE, BUILD_SUIT, BUILD_COLOUR, BUILD_OTHER_SUIT, BUILD_ANY, BUILD_NONE = range(6)
MOVES = ("card", "run", "suit_run", "any", "card_or_pile")
MOVE_CARD, MOVE_RUN, MOVE_SUIT_RUN, MOVE_ANY, MOVE_CARD_OR_PILE = range(5)

ALL_CARDS = sum(bit(card) for card in FULL_DECK)
ALL_CLUBS = sum(bit(card) for card in FULL_DECK[::SUITS])
ACES = cards_of_rank(ACE)
KINGS = cards_of_rank(KING)
BYTE = 127  # masking a stored value widens it, and shows the compiler that it is no negative index
_ACE_TO_KING = make_card(KING, 0) - make_card(ACE, 0)


@jitable
def _rank_up(cards: int, wraps: bool) -> int:
    """A set of cards, with each one rank higher."""
    return (cards & ~KINGS) << SUITS | (cards & KINGS) >> _ACE_TO_KING if wraps else (cards & ~KINGS) << SUITS


@jitable
def _rank_down(cards: int, wraps: bool) -> int:
    return (cards & ~ACES) >> SUITS | (cards & ACES) << _ACE_TO_KING if wraps else (cards & ~ACES) >> SUITS


def _by_card(cards_for: Callable[[int], int]) -> list[int]:
    return [cards_for(card) if card >= FIRST_CARD else 0 for card in range(CARD_LIMIT)]


def _neighbouring_ranks(wraps: bool, up: bool, down: bool) -> list[int]:
    def neighbours(card: int) -> int:
        rank = cards_of_rank(rank_of(card))
        return _rank_up(rank, wraps) * up | _rank_down(rank, wraps) * down

    return _by_card(neighbours)


def _suits_fit(build: int, suit: int, other: int) -> bool:
    same_colour = is_red(suit) == is_red(other)
    return {
        BUILD_ALTERNATE: not same_colour,
        BUILD_SUIT: suit == other,
        BUILD_COLOUR: same_colour,
        BUILD_OTHER_SUIT: suit != other,
        BUILD_ANY: True,
        BUILD_NONE: False,
    }[build]


SUITS_FIT = np.array(
    [[[_suits_fit(build, suit, other) for other in range(SUITS)] for suit in range(SUITS)] for build in range(6)]
)
"""For each way to build, whether two suits may lie on each other."""

# Sets of cards, for each card.
_FLAG = False, True
_FITTING_SUITS: Array = (SUITS_FIT @ (ALL_CLUBS << np.arange(SUITS)))[:, np.arange(CARD_LIMIT) % SUITS].copy()
_HOST_RANKS = np.array([[_neighbouring_ranks(wraps, True, both) for both in _FLAG] for wraps in _FLAG])
_GUEST_RANKS = np.array([[_neighbouring_ranks(wraps, both, True) for both in _FLAG] for wraps in _FLAG])

# For each base and each rank.
_RANK_NUMBERS = np.arange(KING + 1)
_HEIGHTS = (((_RANK_NUMBERS - _RANK_NUMBERS[:, None]) % RANKS + 1) * (_RANK_NUMBERS > 0)).astype(np.int8)
_CARDS_OF_RANKS = np.array([cards_of_rank(rank) & ALL_CARDS for rank in range(KING + 1)])
_EARLIER = (_HEIGHTS[:, :, None] > _HEIGHTS[:, None, :]) @ _CARDS_OF_RANKS


@jitable
def accepted_by(state: Record, host: int) -> int:
    """The set of cards that may be built on a card."""
    return int(_GUEST_RANKS[int(state.wrap), int(state.both_ways), host] & _FITTING_SUITS[state.build & BYTE, host])


@jitable
def hosts_of(state: Record, card: int) -> int:
    """The set of cards that a card may be built on."""
    return int(_HOST_RANKS[int(state.wrap), int(state.both_ways), card] & _FITTING_SUITS[state.build & BYTE, card])


@jitable
def accepts(state: Record, host: int, card: int) -> bool:
    return hosts_of(state, card) >> host & 1 != 0


@jitable
def accepted_by_any(state: Record, hosts: int) -> int:
    """The set of cards that may be built on one of a set."""
    fitting = 0  # in the hosts' own ranks
    for suit in range(SUITS):
        as_clubs = hosts >> suit & ALL_CLUBS
        suits = (_FITTING_SUITS[state.build & BYTE, suit] & ACES) >> FIRST_CARD
        fitting |= as_clubs * suits  # a copy of those four bits for each rank
    return _rank_down(fitting, state.wrap) | (_rank_up(fitting, state.wrap) if state.both_ways else 0)


@jitable
def moves_with(state: Record, lower: int, upper: int) -> bool:
    """Whether a face-up card may take the one that lies on it along. But see `turns_round`."""
    ranks = _HOST_RANKS[int(state.wrap), int(state.both_ways), upper]
    carriers = ranks & _FITTING_SUITS[state.group_build & BYTE, upper] | ALL_CARDS * (state.move == MOVE_ANY)
    return carriers >> lower & 1 != 0


@jitable
def turns_round(lower: int, upper: int) -> bool:
    """Whether three cards that are built on each other go down and up again, or the reverse. No run does."""
    return rank_of(lower) == rank_of(upper)


@jitable
def continues_suit(under: int, card: int) -> bool:
    """Whether a card lies on the next higher one of its suit, as in a run from King to Ace."""
    return under == card + SUITS


@jitable
def height_of(state: Record, card: int) -> int:
    """0 for NO_CARD."""
    return int(_HEIGHTS[state.base_rank & BYTE, rank_of(card)])


@jitable
def card_of_height(state: Record, height: int, suit: int) -> int:
    """For a height from 1 to 13."""
    rank = state.base_rank + height - 1
    return make_card(rank - RANKS * (rank > KING), suit)


@jitable
def lower_cards(state: Record, card: int) -> int:
    """The set of those of a lower height."""
    return int(_EARLIER[state.base_rank & BYTE, rank_of(card)])


@jitable
def lower_of_suit(state: Record, card: int) -> int:
    """The set of those that must go up before a card."""
    return lower_cards(state, card) & int(_FITTING_SUITS[BUILD_SUIT, card])


@jitable
def next_up(state: Record, cards: int) -> int:
    """The set of cards that follow these on their foundations."""
    return _rank_up(cards, True) & ~cards_of_rank(state.base_rank)


@jitable
def by_height(state: Record, cards: int) -> int:
    """A set of cards, with each one's height for its rank."""
    shift = SUITS * (state.base_rank - ACE)
    from_base = cards & ~(bit(make_card(state.base_rank, 0)) - 1)
    return from_base >> shift | (cards ^ from_base) << SUITS * RANKS - shift


@jitable
def following(card: int) -> int:
    """The next higher card of its suit. After a King it is the Ace."""
    return card - _ACE_TO_KING if rank_of(card) == KING else card + SUITS


@jitable
def preceding(card: int) -> int:
    return card + _ACE_TO_KING if rank_of(card) == ACE else card - SUITS


@jitable
def card_before(state: Record, card: int) -> int:
    """The one that it goes on, on a foundation. For a card of the base rank it is its suit, which has rank 0."""
    return suit_of(card) if rank_of(card) == state.base_rank else preceding(card)
