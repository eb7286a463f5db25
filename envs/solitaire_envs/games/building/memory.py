"""The `cards` encoding of described games, which is all that a player with perfect memory knows, and the way back."""

import numpy as np

from solitaire_envs.core.cards import ACE, CARD_LIMIT, DECK, FIRST_CARD, NO_CARD, SUITS, rank_of, suit_of
from solitaire_envs.games.building.knowledge import (
    count_unknown,
    cover_unknown,
    list_unknown,
)
from solitaire_envs.games.building.rules import HAND, clear_table
from solitaire_envs.games.building.table import (
    MOST_CARDS,
    MOST_CELLS,
    MOST_PILES,
    STOCK_TO_WASTE,
    TALON,
    card_at,
    end_of,
    review_foundations,
    stock_size,
)
from solitaire_envs.games.unknown import COUNTS, UNKNOWN, replace_unknown
from solitaire_envs.games.waste import STALEMATE, turns_left
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import copy_bytes, copy_of, scratch

# Where each part starts. The cards of the piles and the talon come first.
SIZES_AT = MOST_CARDS
FACE_DOWN_AT = SIZES_AT + MOST_PILES + 1
CELLS_AT = FACE_DOWN_AT + MOST_PILES
RAISED_AT = CELLS_AT + MOST_CELLS
DRAWN_AT = RAISED_AT + DECK
TURNS_LEFT_AT = DRAWN_AT + 1
IDLE_TURNS_AT = TURNS_LEFT_AT + 1
SIZE = IDLE_TURNS_AT + 1

_OBSERVATION = record_type(values=(np.int8, SIZE))


@jitable
def show_cards(state: Record, out: Array) -> None:
    copy_bytes(out, 0, state.cards)
    cover_unknown(state, out)
    for pile in range(TALON + 1):
        out[SIZES_AT + pile] = state.starts[pile + 1] - state.starts[pile]
    copy_bytes(out, FACE_DOWN_AT, state.face_down)  # its spare values are overwritten next
    copy_bytes(out, CELLS_AT, state.cell)
    copy_bytes(out, RAISED_AT, state.raised[FIRST_CARD:CARD_LIMIT])
    out[DRAWN_AT] = state.drawn
    out[TURNS_LEFT_AT] = turns_left(state)
    out[IDLE_TURNS_AT] = state.idle_turns


@subroutine
def restore_known(state: Record, observation: Array) -> None:
    """Rebuild a state with UNKNOWN for each card that the player does not know."""
    clear_table(state)
    copy_bytes(state.cards, 0, observation[:SIZES_AT])
    for pile in range(TALON + 1):
        state.starts[pile + 1] = state.starts[pile] + observation[SIZES_AT + pile]
    state.starts[TALON + 2] = state.starts[TALON + 1]
    copy_bytes(state.face_down, 0, observation[FACE_DOWN_AT:CELLS_AT])
    copy_bytes(state.cell, 0, observation[CELLS_AT:RAISED_AT])
    copy_bytes(state.raised, FIRST_CARD, observation[RAISED_AT:DRAWN_AT])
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
    talon = int(observation[SIZES_AT + TALON])
    has_waste = state.stock == STOCK_TO_WASTE
    sound = (talon == 0 or state.stock != 0) and observation[DRAWN_AT] <= (talon if has_waste else 0)
    sound &= observation[IDLE_TURNS_AT] <= (STALEMATE if has_waste else 0)
    sound &= state.passes == 0 or observation[TURNS_LEFT_AT] < state.passes
    cards = talon
    for pile in range(MOST_PILES):
        size = int(observation[SIZES_AT + pile])
        sound &= (pile < state.n_piles or size == 0) and observation[FACE_DOWN_AT + pile] < max(size, 1)
        cards += size
    for index in range(MOST_CARDS):
        card = observation[index]
        sound &= (card == UNKNOWN or FIRST_CARD <= card < CARD_LIMIT) if index < cards else card == NO_CARD
    for cell in range(MOST_CELLS):
        card = observation[CELLS_AT + cell]
        sound &= card == NO_CARD or (cell < state.n_cells and FIRST_CARD <= card < CARD_LIMIT)
        cards += card != NO_CARD
    for index in range(DECK):
        card = FIRST_CARD + index
        raised = observation[RAISED_AT + index]
        is_ace = rank_of(card) == ACE
        below = state.foundations[suit_of(card)] if is_ace else observation[RAISED_AT + index - SUITS]
        sound &= raised == below if state.by_runs and not is_ace else raised <= below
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
    for index in range(SIZE):
        differences += shown[index] != observation[index]
    return differences == 0
