"""The raw view of a building game. Its rows follow the state's `cards`; then come the cells and the foundations."""

import numpy as np

from solitaire_envs.core.cards import NO_CARD, RANKS, SUITS, suit_of
from solitaire_envs.games.building import moves
from solitaire_envs.games.building.game import RULES
from solitaire_envs.games.building.knowledge import cover_unknown
from solitaire_envs.games.building.ranks import card_of_height
from solitaire_envs.games.building.rules import card_from, cards_moved
from solitaire_envs.games.building.table import (
    STATE,
    TALON,
    end_of,
    free_cell,
    gaps_of,
    size_of,
    start_of,
    stock_size,
)
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import copy_bytes, lowest_bit, unwritten
from solitaire_envs.raw.columns import (
    BASE_RANK,
    DEAL,
    IN_CELL,
    IN_PILE,
    IN_RESERVE,
    IN_WASTE,
    NONE,
    ON_FOUNDATION,
    RULES_AT,
    TO_CELL,
    TO_FOUNDATION,
    TO_PILE,
)
from solitaire_envs.raw.rows import (
    RawFamily,
    begin_observation,
    in_stack,
    place_of,
    raw_state,
    write_card,
    write_move,
    write_stack,
    write_stock,
)

_MOST_FOUNDATIONS = 8  # of one suit
_KNOWN = record_type(cards=STATE["cards"])
_TOP_ROWS = record_type(rows=(np.int8, moves.FOUNDATION + SUITS * _MOST_FOUNDATIONS))
"""For each place of a move, the row of its top card, or NONE. A suit's later foundations follow the first four."""


@jitable
def _foundation_number(suit: int, twin: int) -> int:
    return suit + SUITS * twin


@jitable
def _show_stacks(table: Record, known: Array, top_rows: Array, out: Array) -> None:
    for stack in range(table.n_stacks):
        first = start_of(table, stack)
        end = end_of(table, stack)
        place = place_of(IN_PILE, stack) if stack < table.n_piles else place_of(IN_RESERVE, stack - table.n_piles)
        write_stack(out, first, known[first:end], place, table.face_down[stack])
        top_rows[stack] = end - 1 if end > first else NONE


@jitable
def _show_talon(table: Record, known: Array, top_rows: Array, out: Array) -> None:
    waste = start_of(table, TALON)
    stock = waste + int(table.drawn)
    write_stack(out, waste, known[waste:stock], place_of(IN_WASTE, 0), 0)
    write_stock(out, stock, known[stock : end_of(table, TALON)], 0)
    top_rows[moves.WASTE] = stock - 1


@jitable
def _show_cells(table: Record, row: int, top_rows: Array, out: Array) -> int:
    """Returns the next row."""
    for cell in range(table.n_cells):
        if table.cell[cell] != NO_CARD:
            write_card(out, row, table.cell[cell], place_of(IN_CELL, cell))
            top_rows[moves.CELL + cell] = row
            row += 1
    return row


@jitable
def _show_foundations(table: Record, row: int, top_rows: Array, out: Array) -> None:
    for suit in range(SUITS):
        for twin in range(table.foundations[suit]):
            size = 0
            while size < RANKS and table.raised[card_of_height(table, size + 1, suit)] > twin:
                size += 1
            number = _foundation_number(suit, twin)
            for level in range(size):
                others = in_stack(place_of(ON_FOUNDATION, number), level, size, False)
                write_card(out, row + level, card_of_height(table, level + 1, suit), others)
            row += size
            top_rows[moves.FOUNDATION + number] = row - 1 if size else NONE


@jitable
def _show_move(table: Record, row: int, move: int, top_rows: Array, out: Array) -> None:
    if move == moves.DEAL:
        next_card = end_of(table, TALON) - stock_size(table) if stock_size(table) else NONE
        write_move(out, row, DEAL, next_card, NONE, 0)
        return
    source = moves.source_of(move)
    target = moves.target_of(move)
    card_row = top_rows[source] + 1 - cards_moved(table, move)
    if target < moves.CELL:
        write_move(out, row, TO_PILE, card_row, top_rows[target], target)
    elif target == moves.CELL:
        write_move(out, row, TO_CELL, card_row, NONE, free_cell(table))
    else:
        card = card_from(table, source)
        number = _foundation_number(suit_of(card), table.raised[card])
        write_move(out, row, TO_FOUNDATION, card_row, top_rows[moves.FOUNDATION + number], number)


@subroutine
def show_building(state: Record, out: Array) -> None:
    table = state.table
    known = unwritten(_KNOWN).cards
    top_rows = unwritten(_TOP_ROWS).rows
    copy_bytes(known, 0, table.cards)
    cover_unknown(table, known)
    begin_observation(state, out)
    out[RULES_AT + BASE_RANK] = table.base_rank
    _show_stacks(table, known, top_rows, out)
    _show_talon(table, known, top_rows, out)
    _show_foundations(table, _show_cells(table, end_of(table, TALON), top_rows, out), top_rows, out)
    for row in range(state.n_moves):
        _show_move(table, row, moves.move_of(table, state.actions[row]), top_rows, out)


@jitable
def _is_to_spare_gap(table: Record, action: int) -> bool:
    move = moves.move_of(table, action)
    target = moves.target_of(move)
    is_to_gap = move != moves.DEAL and target < moves.CELL and size_of(table, target) == 0
    return is_to_gap and target != lowest_bit(gaps_of(table))


BUILDING = RawFamily(rules=RULES, state=raw_state(STATE), show=show_building, is_to_spare_place=_is_to_spare_gap)
