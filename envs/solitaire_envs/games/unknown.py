"""The cards that a player of a described game does not know. Those of one rank and suit are twins."""

import numpy as np

from solitaire_envs.core.cards import CARD_LIMIT, FIRST_CARD
from solitaire_envs.jit.chance import random_below
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type

UNKNOWN = 1
"""What stands for such a card in a state or an observation. It has rank 0, so it fits nowhere."""

COUNTS = record_type(twins=(np.int8, CARD_LIMIT))


@jitable
def list_twins(twins: Array, pool: Array) -> int:
    """Write each card as often as `twins` counts it, and return their number."""
    count = 0
    for card in range(FIRST_CARD, CARD_LIMIT):
        for _ in range(twins[card]):
            pool[count] = card
            count += 1
    return count


@jitable
def shuffle_cards(pool: Array, rng: Record) -> None:
    for last in range(len(pool) - 1, 0, -1):
        other = random_below(rng, last + 1)
        pool[last], pool[other] = pool[other], pool[last]


@jitable
def replace_unknown(cards: Array, pool: Array) -> int:
    """Put the first cards of `pool` where `cards` holds UNKNOWN, and return their number."""
    placed = 0
    for index in range(len(cards)):
        if cards[index] == UNKNOWN:
            cards[index] = pool[placed]
            placed += 1
    return placed
