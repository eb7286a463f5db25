"""What a player of a described game knows: all but the face-down cards, and the stock until it has been drawn once."""

import numpy as np

from solitaire_envs.core.cards import CARD_LIMIT, FIRST_CARD, bit, suit_of
from solitaire_envs.games.building.moves import ALL_CELLS, ALL_STACKS, CELL, DEAL, EVERYWHERE, WASTE, move_of, source_of
from solitaire_envs.games.building.rules import HAND, make
from solitaire_envs.games.building.table import (
    MOST_STACKS,
    TALON,
    card_at,
    covered_in_reserve,
    end_of,
    first_face_up,
    start_of,
    stock_is_hidden,
    stock_size,
)
from solitaire_envs.games.unknown import COUNTS, UNKNOWN, list_twins, replace_unknown, shuffle_cards
from solitaire_envs.jit.chance import hash_bytes, mix, random_table
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.counts import items_above, sum_over
from solitaire_envs.jit.machine import copy_of, load_word, lowest_bit, scratch, store_word

KEY_PARTS = record_type(piles=(np.int64, MOST_STACKS), cells=np.int64, talon=np.int64)
_COUNT_BITS = 8  # hold any number of cards
_SUM_BITS = 6  # are shifted out of a hash, so that the sum of one for each place fits a word
_WORD = 8  # cards are read and written so many at a time
_CELL_KEYS = random_table("cells", (CARD_LIMIT,)) >> _SUM_BITS
_UNKNOWN_BYTES = int.from_bytes([UNKNOWN] * _WORD, "little")
_FIRST_BYTES = np.array([256**count - 1 for count in range(_WORD + 1)], np.uint64).view(np.int64)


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
        if items_above(state.face_down, 0):
            for pile in range(state.n_stacks):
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
        twins[card] = known.raised[suit_of(card)] - known.raised[card]
    for index in range(end_of(known, TALON)):
        twins[card_at(known, index)] -= 1
    for cell in range(known.n_cells):
        twins[known.cell[cell]] -= 1


@subroutine
def list_unknown(known: Record, pool: Array) -> int:
    """Write the same cards in order, and return their number."""
    twins = scratch(COUNTS).twins
    count_unknown(known, twins)
    return list_twins(twins, pool)


@subroutine
def shuffle_hidden(state: Record, rng: Record) -> None:
    """Shuffle the unknown cards from their sorted order, so that the old order leaves no trace."""
    pool = scratch(HAND).cards
    forget_unknown(state)
    shuffle_cards(pool[: list_unknown(state, pool)], rng)
    replace_unknown(state.cards, pool)


@jitable
def count_face_down(state: Record) -> int:
    return sum_over(state.face_down, ALL_STACKS)


@jitable
def _count_hidden(state: Record) -> int:
    return count_face_down(state) + stock_size(state) * stock_is_hidden(state)


@jitable
def cards_to_uncover(state: Record) -> int:
    """Those that lie face down in the piles, or under another in the reserve."""
    return sum_over(state.face_down, bit(state.n_piles) - 1) + covered_in_reserve(state)


@subroutine
def reveals(state: Record, action: int) -> bool:
    move = move_of(state, action)
    if move == DEAL and stock_is_hidden(state):
        return True
    if state.open_cards or not (state.auto_play or source_of(move) < CELL):
        return False
    trial = copy_of(state)
    make(trial, move)
    return _count_hidden(trial) < _count_hidden(state)


@jitable
def hash_cards(state: Record, first: int, end: int, salt: int) -> int:
    """A hash of `state.cards[first:end]`."""
    digest = salt
    for index in range(first, end, _WORD):
        digest = mix(digest) ^ load_word(state.cards, index) & _FIRST_BYTES[min(end - index, _WORD)]
    return mix(digest)


@jitable
def _talon_counts(state: Record) -> int:
    """The pass, the stock and the waste as one number. Passes count only where they are limited."""
    passes = int(state.pass_number) if state.passes else 0
    return (passes << _COUNT_BITS | stock_size(state)) << _COUNT_BITS | int(state.drawn)


@jitable
def _pile_salt(state: Record, pile: int, has_own_future: bool) -> int:
    return (pile + 1) * has_own_future << _COUNT_BITS | int(state.face_down[pile])


@subroutine
def repeat_key(state: Record) -> int:
    """Cards only ever leave the talon, so within one episode its size tells what it holds."""
    digest = hash_bytes(state.raised, _talon_counts(state)) ^ mix(load_word(state.cell, 0))
    for pile in range(state.n_stacks):
        salt = _pile_salt(state, pile, True)
        digest ^= hash_cards(state, first_face_up(state, pile), end_of(state, pile), salt)
    return digest


@jitable
def key(state: Record) -> int:
    """Two lines of play may have taken different twins from the talon."""
    salt = ~((int(state.base_rank) << _COUNT_BITS | int(state.idle_turns)) << 1 | int(stock_is_hidden(state)))
    return repeat_key(state) ^ hash_cards(state, start_of(state, TALON), first_unknown_in_talon(state), salt)


@subroutine
def change_of_key(state: Record, places: int, keeps_order: bool, parts: Record) -> int:
    """Renew the KEY_PARTS of a set of places, and return by how much their sum has changed.

    That sum is a key which is equal for positions that differ only in the order of the cells, or of piles with no
    face-down card. With `keeps_order`, the order of all piles counts. The foundations need no part, since they hold
    whatever the other places do not.
    """
    change = 0
    piles = places & (bit(state.n_stacks) - 1)
    while piles:
        pile = lowest_bit(piles)
        piles &= piles - 1
        salt = _pile_salt(state, pile, keeps_order | (state.face_down[pile] > 0) | (pile >= state.n_piles))
        part = hash_cards(state, first_face_up(state, pile), end_of(state, pile), salt) >> _SUM_BITS
        change += part - parts.piles[pile]
        parts.piles[pile] = part
    if places & ALL_CELLS:
        part = 0
        for cell in range(state.n_cells):
            part += _CELL_KEYS[state.cell[cell]]
        change += part - parts.cells
        parts.cells = part
    if places & bit(WASTE):
        salt = ~_talon_counts(state)  # negative, unlike any pile's
        part = hash_cards(state, start_of(state, TALON), first_unknown_in_talon(state), salt) >> _SUM_BITS
        change += part - parts.talon
        parts.talon = part
    return change


@jitable
def position_key(state: Record, keeps_order: bool) -> int:
    return change_of_key(state, EVERYWHERE, keeps_order, scratch(KEY_PARTS))
