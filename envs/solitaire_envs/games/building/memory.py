"""The `cards` encoding of described games, which is all that a player with perfect memory knows, and the way back."""

import numpy as np

from solitaire_envs.core.cards import ACE, CARD_LIMIT, DECK, FIRST_CARD, KING, NO_CARD, rank_of, suit_of
from solitaire_envs.games.building.dealing import clear_table
from solitaire_envs.games.building.knowledge import count_unknown, cover_unknown, list_unknown
from solitaire_envs.games.building.ranks import preceding
from solitaire_envs.games.building.rules import HAND
from solitaire_envs.games.building.table import (
    MOST_CARDS,
    MOST_CELLS,
    MOST_STACKS,
    STOCK_TO_WASTE,
    TALON,
    card_at,
    end_of,
    review_foundations,
    size_of,
    stock_size,
)
from solitaire_envs.games.unknown import COUNTS, UNKNOWN, replace_unknown
from solitaire_envs.games.waste import STALEMATE, turns_left
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import copy_bytes, copy_of, scratch

_FIRST_STACKS = 13  # the piles that a game with the usual observation can have
_LATER_STACKS = MOST_STACKS - _FIRST_STACKS

# Where each part starts. The cards of the stacks and the talon come first.
SIZES_AT = MOST_CARDS
TALON_SIZE_AT = SIZES_AT + _FIRST_STACKS
FACE_DOWN_AT = TALON_SIZE_AT + 1
CELLS_AT = FACE_DOWN_AT + _FIRST_STACKS
RAISED_AT = CELLS_AT + MOST_CELLS
DRAWN_AT = RAISED_AT + DECK
TURNS_LEFT_AT = DRAWN_AT + 1
IDLE_TURNS_AT = TURNS_LEFT_AT + 1
SIZE = IDLE_TURNS_AT + 1
# A game with more stacks, or with a base that is dealt, has a longer observation.
LATER_SIZES_AT = SIZE
LATER_FACE_DOWN_AT = LATER_SIZES_AT + _LATER_STACKS
BASE_AT = LATER_FACE_DOWN_AT + _LATER_STACKS
LONG_SIZE = BASE_AT + 1

_OBSERVATION = record_type(values=(np.int8, LONG_SIZE))


@jitable
def size_for(stacks: int, deals_base: bool) -> int:
    """The length of a game's observation."""
    return LONG_SIZE if stacks > _FIRST_STACKS or deals_base else SIZE


@jitable
def _is_long(state: Record) -> bool:
    return size_for(state.n_stacks, state.deals_base) == LONG_SIZE


@jitable
def _stacks_shown(state: Record) -> int:
    return MOST_STACKS if _is_long(state) else _FIRST_STACKS


@jitable
def _size_at(stack: int) -> int:
    return SIZES_AT + stack if stack < _FIRST_STACKS else LATER_SIZES_AT + stack - _FIRST_STACKS


@jitable
def _face_down_at(stack: int) -> int:
    return FACE_DOWN_AT + stack if stack < _FIRST_STACKS else LATER_FACE_DOWN_AT + stack - _FIRST_STACKS


@jitable
def show_cards(state: Record, out: Array) -> None:
    copy_bytes(out, 0, state.cards)
    cover_unknown(state, out)
    for stack in range(_FIRST_STACKS):
        out[SIZES_AT + stack] = state.starts[stack + 1] - state.starts[stack]
    out[TALON_SIZE_AT] = size_of(state, TALON)
    copy_bytes(out, FACE_DOWN_AT, state.face_down)  # its later values are overwritten next
    copy_bytes(out, CELLS_AT, state.cell)
    copy_bytes(out, RAISED_AT, state.raised[FIRST_CARD:CARD_LIMIT])
    out[DRAWN_AT] = state.drawn
    out[TURNS_LEFT_AT] = turns_left(state)
    out[IDLE_TURNS_AT] = state.idle_turns
    if _is_long(state):
        for stack in range(_FIRST_STACKS, MOST_STACKS):
            out[_size_at(stack)] = size_of(state, stack)
            out[_face_down_at(stack)] = state.face_down[stack]
        out[BASE_AT] = state.base_rank


@subroutine
def restore_known(state: Record, observation: Array) -> None:
    """Rebuild a state with UNKNOWN for each card that the player does not know."""
    clear_table(state)
    copy_bytes(state.cards, 0, observation[:SIZES_AT])
    for stack in range(state.n_stacks):
        state.starts[stack + 1] = state.starts[stack] + observation[_size_at(stack)]
        state.face_down[stack] = observation[_face_down_at(stack)]
    state.starts[state.n_stacks + 1 : TALON + 1] = state.starts[state.n_stacks]
    state.starts[TALON + 1 :] = state.starts[TALON] + observation[TALON_SIZE_AT]
    copy_bytes(state.cell, 0, observation[CELLS_AT:RAISED_AT])
    copy_bytes(state.raised, FIRST_CARD, observation[RAISED_AT:DRAWN_AT])
    if state.deals_base:
        state.base_rank = observation[BASE_AT]
    review_foundations(state)
    state.drawn = observation[DRAWN_AT]
    state.idle_turns = observation[IDLE_TURNS_AT]
    if not (stock_size(state) and card_at(state, end_of(state, TALON) - 1) == UNKNOWN):
        state.pass_number = state.passes - observation[TURNS_LEFT_AT] if state.passes else 2


@subroutine
def restore(state: Record, observation: Array) -> None:
    """Unknown cards come back sorted."""
    pool = scratch(HAND).cards
    restore_known(state, observation)
    list_unknown(state, pool)
    replace_unknown(state.cards, pool)


@jitable
def _counts_are_sound(state: Record, observation: Array) -> bool:
    """Whether `restore_known` would stay within its arrays, and fill only the places that the game has."""
    talon = int(observation[TALON_SIZE_AT])
    has_waste = state.stock == STOCK_TO_WASTE
    sound = (talon == 0 or state.stock != 0) and observation[DRAWN_AT] <= (talon if has_waste else 0)
    sound &= observation[IDLE_TURNS_AT] <= (STALEMATE if has_waste else 0)
    sound &= state.passes == 0 or observation[TURNS_LEFT_AT] < state.passes
    cards = talon
    for stack in range(_stacks_shown(state)):
        size = int(observation[_size_at(stack)])
        face_down = observation[_face_down_at(stack)]
        sound &= (stack < state.n_stacks or size == 0) and face_down < max(size, 1)
        sound &= stack < state.n_piles or face_down == max(size - 1, 0) * state.reserve_down
        cards += size
    for index in range(MOST_CARDS):
        card = observation[index]
        sound &= (card == UNKNOWN or FIRST_CARD <= card < CARD_LIMIT) if index < cards else card == NO_CARD
    for cell in range(MOST_CELLS):
        card = observation[CELLS_AT + cell]
        sound &= card == NO_CARD or (cell < state.n_cells and FIRST_CARD <= card < CARD_LIMIT)
        cards += card != NO_CARD
    base = observation[BASE_AT] if state.deals_base else state.base_rank
    sound &= ACE <= base <= KING
    for card in range(FIRST_CARD, CARD_LIMIT):
        raised = observation[RAISED_AT + card - FIRST_CARD]
        is_first = rank_of(card) == base
        below = state.foundations[suit_of(card)] if is_first else observation[RAISED_AT + preceding(card) - FIRST_CARD]
        sound &= raised == below if state.by_runs and not is_first else raised <= below
        cards += int(raised)
    return sound and cards == state.n_cards


@subroutine
def is_possible(state: Record, observation: Array) -> bool:
    if not _counts_are_sound(state, observation):
        return False
    trial = copy_of(state)
    restore_known(trial, observation)
    twins = scratch(COUNTS).twins
    count_unknown(trial, twins)
    for card in range(FIRST_CARD, CARD_LIMIT):
        if twins[card] < 0:
            return False
    shown = scratch(_OBSERVATION).values
    restore(trial, observation)
    show_cards(trial, shown)
    differences = 0
    for index in range(size_for(state.n_stacks, state.deals_base)):
        differences += shown[index] != observation[index]
    return differences == 0
