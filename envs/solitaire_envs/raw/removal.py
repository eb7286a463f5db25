"""The raw view of a removal game. Its rows are the shape's cards, the state's `cards`, and those that are gone."""

import numpy as np

from solitaire_envs.core.cards import CARD_LIMIT, FIRST_CARD, NO_CARD
from solitaire_envs.games.removal.game import RULES
from solitaire_envs.games.removal.knowledge import cover_unknown, face_down_in, is_face_down
from solitaire_envs.games.removal.moves import MOST_SOURCES, NO_SOURCE, deal_action, heap_of, sources_of, waste_source
from solitaire_envs.games.removal.table import (
    FIRST_HEAP,
    STACKS,
    STATE,
    TALON,
    end_of,
    size_of,
    start_of,
    stock_size,
    stock_start,
)
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import copy_bytes, unwritten
from solitaire_envs.raw import columns
from solitaire_envs.raw.columns import (
    COLUMN,
    DEAL,
    DEPTH,
    FACE_DOWN,
    GONE,
    IN_PILE,
    IN_SHAPE,
    IN_WASTE,
    LEVEL,
    NONE,
    ON_HEAP,
    PAIR,
    REMOVE,
    TO_HEAP,
)
from solitaire_envs.raw.rows import (
    RawFamily,
    begin_observation,
    in_column,
    place_of,
    raw_state,
    write_card,
    write_move,
    write_stack,
    write_stock,
)

_LEVELS_AT = columns.RULES["shape_levels"].start
_COLUMNS_AT = columns.RULES["shape_columns"].start
_KNOWN = record_type(places=STATE["places"], cards=STATE["cards"])
_SOURCE_ROWS = record_type(rows=(np.int8, MOST_SOURCES))
"""For each source that has a card, its row."""


@jitable
def _top_row(table: Record, stack: int) -> int:
    return int(table.in_shape) + end_of(table, stack) - 1 if size_of(table, stack) else NONE


@jitable
def _show_shape(state: Record, known: Array, source_rows: Array, out: Array) -> None:
    table = state.table
    row = 0
    for place in range(table.n_places):
        if known[place] != NO_CARD:
            others = place_of(IN_SHAPE, place) + in_column(DEPTH, table.blockers[place])
            others += in_column(LEVEL, state.rule_values[_LEVELS_AT + place])
            others += in_column(COLUMN, state.rule_values[_COLUMNS_AT + place])
            others += in_column(FACE_DOWN, is_face_down(table, place))
            write_card(out, row, known[place], others)
            source_rows[place] = row
            row += 1


@jitable
def _show_stack(table: Record, known: Array, stack: int, place: int, face_down: int, out: Array) -> None:
    first = start_of(table, stack)
    write_stack(out, int(table.in_shape) + first, known[first : end_of(table, stack)], place, face_down)


@jitable
def _show_talon(table: Record, known: Array, source_rows: Array, out: Array) -> None:
    first_row = int(table.in_shape)
    waste = start_of(table, TALON)
    stock = stock_start(table)
    write_stack(out, first_row + waste, known[waste:stock], place_of(IN_WASTE, 0), 0)
    write_stock(out, first_row + stock, known[stock : end_of(table, TALON)], int(table.stock_top))
    source_rows[waste_source(table)] = first_row + stock - 1
    source_rows[waste_source(table) + 1] = first_row + stock


@jitable
def _show_gone(table: Record, out: Array) -> None:
    row = int(table.in_shape) + start_of(table, STACKS)
    for card in range(FIRST_CARD, CARD_LIMIT):
        for _ in range(table.gone[card]):
            write_card(out, row, card, place_of(GONE, 0))
            row += 1


@jitable
def _show_move(table: Record, row: int, action: int, source_rows: Array, out: Array) -> None:
    if action == deal_action(table):
        next_card = int(table.in_shape) + stock_start(table) if stock_size(table) else NONE
        write_move(out, row, DEAL, next_card, NONE, 0)
        return
    source, partner = sources_of(table, action)
    if table.n_heaps:
        heap = heap_of(table, action)
        write_move(out, row, TO_HEAP, source_rows[source], _top_row(table, FIRST_HEAP + heap), heap)
    elif partner == NO_SOURCE:
        write_move(out, row, REMOVE, source_rows[source], NONE, 0)
    else:
        write_move(out, row, PAIR, source_rows[source], source_rows[partner], 0)


@subroutine
def show_removal(state: Record, out: Array) -> None:
    table = state.table
    known = unwritten(_KNOWN)
    source_rows = unwritten(_SOURCE_ROWS).rows
    copy_bytes(known.places, 0, table.places)
    copy_bytes(known.cards, 0, table.cards)
    cover_unknown(table, known.places, known.cards)
    begin_observation(state, out)
    _show_shape(state, known.places, source_rows, out)
    for pile in range(table.n_piles):
        _show_stack(table, known.cards, pile, place_of(IN_PILE, pile), face_down_in(table, pile), out)
        source_rows[table.n_places + pile] = _top_row(table, pile)
    _show_talon(table, known.cards, source_rows, out)
    for heap in range(table.n_heaps):
        _show_stack(table, known.cards, FIRST_HEAP + heap, place_of(ON_HEAP, heap), 0, out)
    _show_gone(table, out)
    for row in range(state.n_moves):
        _show_move(table, row, state.actions[row], source_rows, out)


@jitable
def _is_to_spare_heap(table: Record, action: int) -> bool:
    if table.n_heaps == 0 or action == deal_action(table):
        return False
    heap = FIRST_HEAP + heap_of(table, action)
    follows_empty_heap = False
    for earlier in range(FIRST_HEAP, heap):
        follows_empty_heap |= size_of(table, earlier) == 0
    return follows_empty_heap and size_of(table, heap) == 0


REMOVAL = RawFamily(rules=RULES, state=raw_state(STATE), show=show_removal, is_to_spare_place=_is_to_spare_heap)
