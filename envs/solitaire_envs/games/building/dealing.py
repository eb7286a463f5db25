"""The numbered deals of every building game."""

import numpy as np

from solitaire_envs.core.cards import ACE, CLUBS, DECK, DIAMONDS, HEARTS, KING, SPADES, make_card, rank_of
from solitaire_envs.core.shuffles import microsoft_shuffle, permute
from solitaire_envs.games.building.rules import HAND, play_automatically
from solitaire_envs.games.building.table import TALON, card_at, end_of, lay, review_foundations, size_of, start_of
from solitaire_envs.jit.compiling import Array, Record, jitable, subroutine
from solitaire_envs.jit.machine import clear, move_bytes, scratch

_SUIT_ORDER = np.array([HEARTS, DIAMONDS, CLUBS, SPADES])


@jitable
def clear_table(state: Record) -> None:
    clear(state.cards)
    clear(state.starts)
    clear(state.face_down)
    clear(state.cell)
    clear(state.raised)
    state.drawn = 0
    state.idle_turns = 0
    state.pass_number = 1


@jitable
def _shuffle(state: Record, number: int, deck: Array) -> None:
    """A new deck has a set from Ace to King for each foundation, with the suits in turn."""
    if state.microsoft_deals:
        microsoft_shuffle(number, deck[:DECK])
        return
    size = 0
    while size < state.n_cards:
        for suit in _SUIT_ORDER:
            for rank in range(ACE, KING + 1 if state.foundations[suit] else ACE):
                deck[size] = make_card(rank, suit)
                size += 1
    permute(number, deck[:size])


@subroutine
def _deal_rows(state: Record, first: int, end: int, deck: Array) -> int:
    """Deal to some stacks, row by row. Returns the number of cards."""
    tallest = dealt = 0
    for stack in range(first, end):
        tallest = max(tallest, int(state.dealt[stack]))
    for row in range(tallest):
        for stack in range(first, end):
            if row < state.dealt[stack]:
                state.cards[start_of(state, stack) + row] = deck[dealt]
                dealt += 1
    return dealt


@jitable
def _sink_kings(state: Record, pile: int) -> None:
    bottom = start_of(state, pile)
    for index in range(bottom, end_of(state, pile)):
        card = card_at(state, index)
        if rank_of(card) == KING:
            move_bytes(state.cards, bottom + 1, bottom, index - bottom)
            state.cards[bottom] = card
            bottom += 1


@jitable
def face_down_in_reserve(state: Record, stack: int) -> int:
    return max(size_of(state, stack) - 1, 0) * state.reserve_down


@subroutine
def deal_number(state: Record, number: int) -> None:
    deck = scratch(HAND).cards
    _shuffle(state, number, deck)
    clear_table(state)
    size = 0
    for card in deck[: state.n_cards]:
        if state.aces_first and rank_of(card) == state.base_rank:
            state.raised[card] += 1
        else:
            deck[size] = card
            size += 1
    for stack in range(state.n_stacks):
        state.starts[stack + 1] = state.starts[stack] + state.dealt[stack]
        is_pile = stack < state.n_piles
        state.face_down[stack] = state.dealt_face_down[stack] if is_pile else face_down_in_reserve(state, stack)
    state.starts[state.n_stacks + 1 :] = state.starts[state.n_stacks]
    dealt = _deal_rows(state, 0, state.n_piles, deck[:])
    for pile in range(state.n_piles if state.kings_sunk else 0):
        _sink_kings(state, pile)
    for cell in range(state.filled_cells):
        state.cell[cell] = deck[dealt]
        dealt += 1
    dealt += _deal_rows(state, state.n_piles, state.n_stacks, deck[dealt:])
    if state.deals_base:
        state.base_rank = rank_of(deck[dealt])
        state.raised[deck[dealt]] += 1
        dealt += 1
    review_foundations(state)
    lay(state, TALON, size - dealt, deck[dealt:])
    play_automatically(state)
