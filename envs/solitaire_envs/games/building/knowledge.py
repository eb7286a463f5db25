"""What a player of a described game knows: all but the face-down cards, and the stock until it has been drawn once."""

import numpy as np

from solitaire_envs.core.cards import CARD_LIMIT, FIRST_CARD
from solitaire_envs.games.building.moves import CELL, DEAL, move_of, source_of
from solitaire_envs.games.building.rules import HAND, make
from solitaire_envs.games.building.table import (
    MOST_PILES,
    TALON,
    UNKNOWN,
    card_at,
    end_of,
    first_face_up,
    start_of,
    stock_size,
)
from solitaire_envs.jit.chance import hash_bytes, mix, random_below
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import copy_of, load_word, scratch, store_word

COUNTS = record_type(twins=(np.int8, CARD_LIMIT))
_WORD = 8  # cards are read and written so many at a time
_UNKNOWN_BYTES = int.from_bytes([UNKNOWN] * _WORD, "little")
_FIRST_BYTES = np.array([256**count - 1 for count in range(_WORD + 1)], np.uint64).view(np.int64)


@jitable
def stock_is_hidden(state: Record) -> bool:
    return state.pass_number == 1 and stock_size(state) > 0 and not state.open_cards


@jitable
def first_unknown_in_talon(state: Record) -> int:
    """An index in `cards`. All from there on are unknown."""
    return end_of(state, TALON) - (stock_size(state) if stock_is_hidden(state) else 0)


@jitable
def _cover(state: Record, first: int, end: int, out: Array) -> None:
    """Up to seven cards after `end` are copied anew. There is always one turn, which the processor can foresee."""
    while True:
        covered = _FIRST_BYTES[min(end - first, _WORD)]
        store_word(out, first, load_word(state.cards, first) & ~covered | _UNKNOWN_BYTES & covered)
        first += _WORD
        if first >= end:
            break


@jitable
def cover_unknown(state: Record, out: Array) -> None:
    """Write UNKNOWN over each card that the player does not know, in a copy of `state.cards`."""
    if not state.open_cards:
        if load_word(state.face_down, 0) | load_word(state.face_down, _WORD):
            for pile in range(state.n_piles):
                _cover(state, start_of(state, pile), first_face_up(state, pile), out)
        _cover(state, first_unknown_in_talon(state), end_of(state, TALON), out)


@jitable
def forget_unknown(state: Record) -> None:
    """Make a state into what the player knows of it. The rules still apply: what turns up is UNKNOWN."""
    cover_unknown(state, state.cards)


@subroutine
def count_unknown(known: Record, twins: Array) -> None:
    """For a state after `forget_unknown`: how many twins of each card are among the unknown ones. It is no secret."""
    for card in range(FIRST_CARD, CARD_LIMIT):
        twins[card] = known.raised[card & 3] - known.raised[card]
    for index in range(end_of(known, TALON)):
        twins[card_at(known, index)] -= 1
    for cell in range(known.n_cells):
        twins[known.cell[cell]] -= 1


@subroutine
def list_unknown(known: Record, pool: Array) -> int:
    """Write the same cards in order, and return their number."""
    twins = scratch(COUNTS).twins
    count_unknown(known, twins)
    count = 0
    for card in range(FIRST_CARD, CARD_LIMIT):
        for _ in range(twins[card]):
            pool[count] = card
            count += 1
    return count


@jitable
def fill_unknown(known: Record, pool: Array) -> None:
    """Put the cards of `pool` in the places that hold UNKNOWN."""
    placed = 0
    for index in range(end_of(known, TALON)):
        if card_at(known, index) == UNKNOWN:
            known.cards[index] = pool[placed]
            placed += 1


@subroutine
def shuffle_hidden(state: Record, rng: Record) -> None:
    """Shuffle the unknown cards from their sorted order, so that the old order leaves no trace."""
    pool = scratch(HAND).cards
    forget_unknown(state)
    for last in range(list_unknown(state, pool) - 1, 0, -1):
        other = random_below(rng, last + 1)
        pool[last], pool[other] = pool[other], pool[last]
    fill_unknown(state, pool)


@jitable
def count_face_down(state: Record) -> int:
    count = 0
    for pile in range(MOST_PILES):
        count += int(state.face_down[pile])
    return count


@subroutine
def reveals(state: Record, action: int) -> bool:
    move = move_of(state, action)
    if move == DEAL and stock_is_hidden(state):
        return True
    if state.open_cards or not (state.auto_play or source_of(move) < CELL):
        return False
    trial = copy_of(state)
    make(trial, move)
    return count_face_down(trial) < count_face_down(state)


@jitable
def hash_cards(state: Record, first: int, end: int, salt: int) -> int:
    """A hash of `state.cards[first:end]`."""
    digest = salt
    for index in range(first, end, _WORD):
        digest = mix(digest) ^ load_word(state.cards, index) & _FIRST_BYTES[min(end - index, _WORD)]
    return mix(digest)


@jitable
def hash_counts(state: Record) -> int:
    """A hash of the foundations and the talon's counts. Passes count only where they are limited."""
    passes = int(state.pass_number) if state.passes else 0
    return hash_bytes(state.raised, passes << 16 | stock_size(state) << 8 | int(state.drawn))


@subroutine
def repeat_key(state: Record) -> int:
    """Cards only ever leave the talon, so within one episode its size tells what it holds."""
    digest = hash_counts(state) ^ mix(load_word(state.cell, 0))
    for pile in range(state.n_piles):
        salt = (pile + 1) << 8 | int(state.face_down[pile])
        digest ^= hash_cards(state, first_face_up(state, pile), end_of(state, pile), salt)
    return digest


@jitable
def key(state: Record) -> int:
    """Two lines of play may have taken different twins from the talon."""
    salt = -1 - 2 * int(state.idle_turns) - int(stock_is_hidden(state))
    return repeat_key(state) ^ hash_cards(state, start_of(state, TALON), first_unknown_in_talon(state), salt)
