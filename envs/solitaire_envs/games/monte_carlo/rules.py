"""The rules of Monte Carlo."""

import itertools

import numpy as np

from solitaire_envs.cards import DECK, NO_CARD, rank_of
from solitaire_envs.chance import hash_bytes
from solitaire_envs.compiling import Array, Record, jitable, record_type
from solitaire_envs.games import stock
from solitaire_envs.machine import copy_bytes
from solitaire_envs.moves import allow

SIDE = 5
CELLS = SIDE * SIDE
STOCK_SIZE = DECK - CELLS


def _touch(a: int, b: int) -> bool:
    return abs(a // SIDE - b // SIDE) <= 1 and abs(a % SIDE - b % SIDE) <= 1


PAIRS = np.array([pair for pair in itertools.combinations(range(CELLS), 2) if _touch(*pair)], np.uint8)
"""The two cells that each action empties."""
DEAL = len(PAIRS)

STATE = record_type(
    stock=stock.STOCK,
    grid=(np.int8, CELLS),  # row by row
    on_grid=np.int8,
    open_stock=np.bool_,
)


@jitable
def is_pair(card: int, other: int) -> bool:
    return (card != NO_CARD) & (rank_of(card) == rank_of(other))


@jitable
def deal_changes_something(state: Record) -> bool:
    would_slide = False
    for cell in range(1, CELLS):
        would_slide |= (state.grid[cell - 1] == NO_CARD) & (state.grid[cell] != NO_CARD)
    return would_slide | ((state.on_grid < CELLS) & (state.stock.left > 0))


@jitable
def legal_moves(state: Record, moves: Array) -> None:
    for action in range(DEAL):
        allow(moves, action, is_pair(state.grid[PAIRS[action, 0]], state.grid[PAIRS[action, 1]]))
    allow(moves, DEAL, deal_changes_something(state))


@jitable
def close_gaps(state: Record) -> None:
    filled = 0
    for cell in range(CELLS):
        card = state.grid[cell]
        state.grid[cell] = NO_CARD
        state.grid[filled] = card
        filled += card != NO_CARD


@jitable
def play(state: Record, action: int) -> None:
    if action == DEAL:
        close_gaps(state)
        while state.on_grid < CELLS and state.stock.left > 0:
            state.grid[state.on_grid] = stock.draw(state.stock)
            state.on_grid += 1
    else:
        state.grid[PAIRS[action, 0]] = state.grid[PAIRS[action, 1]] = NO_CARD
        state.on_grid -= 2


@jitable
def deal(state: Record, deck: Array) -> None:
    copy_bytes(state.grid, 0, deck[:CELLS])
    state.on_grid = CELLS
    stock.fill(state.stock, deck, CELLS)


@jitable
def cleared(state: Record) -> int:
    return DECK - int(state.on_grid) - int(state.stock.left)


@jitable
def is_won(state: Record) -> bool:
    return cleared(state) == DECK


@jitable
def key(state: Record) -> int:
    return hash_bytes(state.grid, state.stock.left)
