"""The `cards` encoding of removal games, which is all that a player with perfect memory knows, and the way back."""

import numpy as np

from solitaire_envs.core.cards import CARD_LIMIT, DECK, FIRST_CARD, NO_CARD, rank_of
from solitaire_envs.games.removal.knowledge import count_unknown, cover_unknown, fill_unknown, list_unknown
from solitaire_envs.games.removal.rules import HAND, clear_table, review_table
from solitaire_envs.games.removal.table import (
    FIRST_HEAP,
    MOST_CARDS,
    MOST_PLACES,
    NO_STOCK,
    STACKS,
    STOCK_TO_WASTE,
    TALON,
    start_of,
    top_card,
)
from solitaire_envs.games.unknown import COUNTS, UNKNOWN
from solitaire_envs.games.waste import STALEMATE, turns_left
from solitaire_envs.jit.chance import hash_bytes
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import clear, copy_bytes, copy_of, scratch

# Where each part starts. The shape comes first.
CARDS_AT = MOST_PLACES
SIZES_AT = CARDS_AT + MOST_CARDS
GONE_AT = SIZES_AT + STACKS
DRAWN_AT = GONE_AT + DECK
TURNS_LEFT_AT = DRAWN_AT + 1
FIRST_PASS_AT = TURNS_LEFT_AT + 1
IDLE_TURNS_AT = FIRST_PASS_AT + 1
SIZE = IDLE_TURNS_AT + 1

_OBSERVATION = record_type(values=(np.int8, SIZE))


@jitable
def show_cards(state: Record, out: Array) -> None:
    copy_bytes(out, 0, state.places)
    copy_bytes(out, CARDS_AT, state.cards)  # its spare values are overwritten next
    cover_unknown(state, out, out[CARDS_AT:])
    for stack in range(STACKS):
        out[SIZES_AT + stack] = state.starts[stack + 1] - state.starts[stack]
    copy_bytes(out, GONE_AT, state.gone[FIRST_CARD:])
    out[DRAWN_AT] = state.drawn
    out[TURNS_LEFT_AT] = turns_left(state)
    out[FIRST_PASS_AT] = state.pass_number == 1
    out[IDLE_TURNS_AT] = state.idle_turns


@subroutine
def key(state: Record) -> int:
    """Of a heap, only the rank on top matters."""
    shown = scratch(_OBSERVATION).values
    show_cards(state, shown)
    clear(shown[CARDS_AT + start_of(state, FIRST_HEAP) : SIZES_AT])
    for heap in range(FIRST_HEAP, FIRST_HEAP + state.n_heaps):
        shown[SIZES_AT + heap] = rank_of(top_card(state, heap))
    return hash_bytes(shown, int(state.pass_number) if state.passes else 0)


@subroutine
def restore_known(state: Record, observation: Array) -> None:
    """Rebuild a state with UNKNOWN for each card that the player does not know."""
    clear_table(state)
    copy_bytes(state.places, 0, observation[:CARDS_AT])
    copy_bytes(state.cards, 0, observation[CARDS_AT:SIZES_AT])
    for stack in range(len(state.starts) - 1):
        state.starts[stack + 1] = state.starts[stack] + (observation[SIZES_AT + stack] if stack < STACKS else 0)
    copy_bytes(state.gone, FIRST_CARD, observation[GONE_AT:DRAWN_AT])
    review_table(state)
    state.drawn = observation[DRAWN_AT]
    state.idle_turns = observation[IDLE_TURNS_AT]
    if not observation[FIRST_PASS_AT]:
        state.pass_number = state.passes - observation[TURNS_LEFT_AT] if state.passes else 2


@subroutine
def restore(state: Record, observation: Array) -> None:
    """Unknown cards come back sorted."""
    pool = scratch(HAND).cards
    restore_known(state, observation)
    list_unknown(state, pool)
    fill_unknown(state, pool)


@jitable
def _is_card(value: int) -> bool:
    return value == UNKNOWN or FIRST_CARD <= value < CARD_LIMIT


@jitable
def _has_stack(state: Record, stack: int) -> bool:
    if stack == TALON:
        return state.stock != NO_STOCK
    return stack < state.n_piles or FIRST_HEAP <= stack < FIRST_HEAP + state.n_heaps


@jitable
def _counts_are_sound(state: Record, observation: Array) -> bool:
    """Whether `restore_known` would stay within its arrays, and fill only the places that the game has."""
    has_waste = state.stock == STOCK_TO_WASTE
    sound = observation[DRAWN_AT] <= (observation[SIZES_AT + TALON] if has_waste else 0)
    sound &= observation[IDLE_TURNS_AT] <= (STALEMATE if has_waste or state.passes == 0 else 0)
    sound &= state.passes == 0 or observation[TURNS_LEFT_AT] < state.passes
    cards = 0
    for stack in range(STACKS):
        sound &= _has_stack(state, stack) or observation[SIZES_AT + stack] == 0
        cards += int(observation[SIZES_AT + stack])
    for index in range(MOST_CARDS):
        card = observation[CARDS_AT + index]
        sound &= _is_card(card) if index < cards else card == NO_CARD
    for place in range(MOST_PLACES):
        sound &= observation[place] == NO_CARD or (place < state.n_places and _is_card(observation[place]))
        cards += int(observation[place] != NO_CARD)
    for index in range(DECK):
        cards += int(observation[GONE_AT + index])
    return sound and cards == DECK * int(state.decks)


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
        differences += int(shown[index] != observation[index])
    return differences == 0
