"""From a deal's number to its cards. These never change, and use no NumPy generator."""

from collections import Counter
from collections.abc import Callable
from functools import cache

import numpy as np

from solitaire_envs.core.cards import (
    CLUBS,
    DECK,
    DIAMONDS,
    FULL_DECK,
    HEARTS,
    RANKS,
    SPADES,
    make_card,
    rank_of,
    suit_of,
)
from solitaire_envs.jit.compiling import Array, jitable, record_type
from solitaire_envs.jit.machine import copy_bytes, scratch

_LOW_31 = 0x7FFFFFFF
_LOW_32 = 0xFFFFFFFF
_SUIT_ORDER = (HEARTS, DIAMONDS, CLUBS, SPADES)
_MICROSOFT_DECK = np.array(FULL_DECK, np.int8)  # by rank, then clubs, diamonds, hearts, spades
NEW_DECK = np.array([make_card(rank + 1, suit) for suit in _SUIT_ORDER for rank in range(RANKS)], np.int8)
_UNDEALT = record_type(cards=(np.int8, DECK))


@jitable
def permute(number: int, deck: Array) -> None:
    """Shuffle a deck in place: Fisher-Yates, driven by mulberry32."""
    a = int(number)
    for i in range(len(deck) - 1, 0, -1):
        a = (a + 0x6D2B79F5) & _LOW_32
        t = ((a ^ a >> 15) * (a | 1)) & _LOW_32
        t ^= (t + (t ^ t >> 7) * (t | 61)) & _LOW_32
        j = ((t ^ t >> 14) * (i + 1)) >> 32
        deck[i], deck[j] = deck[j], deck[i]


@cache
def shuffle_of(cards: tuple[int, ...]) -> Callable[[int, Array], None]:
    """(number, deck): write a deal of these cards in dealing order.

    A new deck runs through hearts, diamonds, clubs and spades, each from Ace to King, and then again for any twins.
    """
    order = sorted(
        (twin, _SUIT_ORDER.index(suit_of(card)), rank_of(card), card)
        for card, twins in Counter(cards).items()
        for twin in range(twins)
    )
    new_deck = np.array([card for *_, card in order], np.int8)

    @jitable
    def shuffle(number: int, deck: Array) -> None:
        copy_bytes(deck, 0, new_deck)
        permute(number, deck)

    return shuffle


@jitable
def microsoft_shuffle(number: int, deck: Array) -> None:
    """Write the deal that FreeCell's players know by this number. From 2**31, it follows FreeCell Pro."""
    undealt = scratch(_UNDEALT).cards
    copy_bytes(undealt, 0, _MICROSOFT_DECK)
    seed = int(number)
    high_bit = int(number > _LOW_31) << 15
    for left in range(DECK, 0, -1):
        seed = (214013 * seed + 2531011) & _LOW_31
        taken = (seed >> 16 | high_bit) % left
        deck[DECK - left] = undealt[taken]
        undealt[taken] = undealt[left - 1]
