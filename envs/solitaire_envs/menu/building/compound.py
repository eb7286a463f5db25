"""What a row of the menu does: one or more single moves, which it makes by the rules and notes on a trail.

A row is a move of `building/moves.py`. For a stock card it also holds, in higher bits, the size of the waste when
that card shows.
"""

import numpy as np

from solitaire_envs.core.cards import NO_CARD, RANKS, bit
from solitaire_envs.games.building.knowledge import stock_is_hidden
from solitaire_envs.games.building.moves import (
    CELL,
    DEAL,
    FOUNDATION,
    MOVE_BITS,
    WASTE,
    action_of,
    count_of,
    deal_action,
    make_move,
    source_of,
    target_of,
)
from solitaire_envs.games.building.rules import (
    ALL_PILES,
    TARGETS,
    deal_to_waste,
    find_targets,
    largest_group,
    make,
    may_deal,
    may_fill_gap,
    piles_for,
    safe_move,
)
from solitaire_envs.games.building.table import (
    EMPTY_TAKES_ANY,
    MOST_CARDS,
    MOST_CELLS,
    MOST_PILES,
    MOVE_CARD,
    MOVE_SUIT_RUN,
    STOCK_TO_PILES,
    STOCK_TO_WASTE,
    TALON,
    card_at,
    end_of,
    first_face_up,
    free_cell,
    size_of,
    start_of,
    stock_size,
    waste_top,
)
from solitaire_envs.jit.compiling import Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import lowest_bit, scratch
from solitaire_envs.jit.moves import NO_MOVE

MOST_SINGLE_MOVES = 2 * MOST_CARDS + 4 * RANKS  # dealing and sending up, or carrying a run and sending up

TRAIL = record_type(
    length=np.int64,
    touched=np.int64,  # the set of piles, and TALON, that have changed
    actions=(np.int16, MOST_SINGLE_MOVES),
)
_PARKED = record_type(cells=(np.int8, MOST_CELLS), piles=(np.int8, MOST_PILES))


@jitable
def after_drawing(drawn: int, move: int) -> int:
    """The row that deals until the waste holds so many cards, and then makes the move."""
    return int(drawn) << MOVE_BITS | move


@jitable
def move_in(row: int) -> int:
    return int(row) & (bit(MOVE_BITS) - 1)


@jitable
def drawn_in(row: int) -> int:
    return int(row) >> MOVE_BITS


@jitable
def deals_freely(table: Record) -> bool:
    """Whether passes are unlimited. Dealing is then no row of its own, but part of playing a stock card."""
    return table.stock == STOCK_TO_WASTE and table.passes == 0


@jitable
def count_free_cells(table: Record) -> int:
    count = 0
    for cell in range(table.n_cells):
        count += table.cell[cell] == NO_CARD
    return count


@jitable
def groups_carried(table: Record, gaps: int) -> int:
    """How many groups that may not move together can be carried over, through the free cells and so many gaps."""
    through_gaps = gaps + 1 if table.empty == EMPTY_TAKES_ANY else 1
    if table.move == MOVE_CARD:
        return (count_free_cells(table) + 1) * through_gaps
    return through_gaps if table.move == MOVE_SUIT_RUN else 1


@subroutine
def _step(table: Record, move: int, trail: Record) -> None:
    trail.actions[trail.length] = action_of(table, move)
    trail.length += 1
    cleared = table.cleared
    make(table, move)
    uses_talon = move == DEAL or source_of(move) == WASTE
    piles = 0 if move == DEAL else (bit(source_of(move)) | bit(target_of(move))) & ALL_PILES
    if (table.cleared != cleared and table.auto_play) or (move == DEAL and table.stock == STOCK_TO_PILES):
        piles = ALL_PILES
    trail.touched |= piles | int(uses_talon) << TALON


@subroutine
def _step_onto(table: Record, source: int, count: int, target: int, trail: Record) -> bool:
    """Move cards onto a pile, unless automatic play has taken them or their host since the row began."""
    if table.auto_play:
        targets = scratch(TARGETS)
        find_targets(table, targets)
        card = card_at(table, end_of(table, source) - count) if source < CELL else table.cell[source - CELL]
        if count < 1 or card == NO_CARD or not piles_for(table, targets, card) >> target & 1:
            return False
    _step(table, make_move(source, count, target), trail)
    return True


@subroutine
def _carry_through_cells(table: Record, source: int, staying: int, target: int, trail: Record) -> bool:
    """Move all but the lowest `staying` cards of a pile: a group that may move together, or single cards."""
    cells = scratch(_PARKED).cells
    parked = 0
    while table.move == MOVE_CARD and size_of(table, source) > staying + 1:
        cells[parked] = free_cell(table)
        parked += 1
        _step(table, make_move(source, 1, CELL), trail)
    if not _step_onto(table, source, size_of(table, source) - staying, target, trail):
        return False
    for last in range(parked - 1, -1, -1):
        _step_onto(table, CELL + cells[last], 1, target, trail)
    return True


@subroutine
def _carry(table: Record, move: int, trail: Record) -> bool:
    """Park the top of a run in gaps until the rest can move at once, and then bring it all back."""
    source = source_of(move)
    target = target_of(move)
    staying = size_of(table, source) - count_of(move)
    targets = scratch(TARGETS)
    find_targets(table, targets)
    gaps = targets.gaps & ~bit(target)
    piles = scratch(_PARKED).piles
    parked = 0
    while True:
        at_once = count_free_cells(table) + 1 if table.move == MOVE_CARD else largest_group(table, source)
        if size_of(table, source) - staying <= at_once:
            break
        gap = lowest_bit(gaps)
        if gaps == 0 or not _carry_through_cells(table, source, size_of(table, source) - at_once, gap, trail):
            return False
        gaps &= gaps - 1
        piles[parked] = gap
        parked += 1
    if not _carry_through_cells(table, source, staying, target, trail):
        return False
    for last in range(parked - 1, -1, -1):
        _carry_through_cells(table, piles[last], 0, target, trail)
    return True


@subroutine
def _gap_filler(table: Record, gap: int) -> int:
    """A move into a gap that opens no other and turns nothing up. A whole group is better than its top card."""
    for cell in range(table.n_cells):
        if table.cell[cell] != NO_CARD and may_fill_gap(table, table.cell[cell]):
            return make_move(CELL + cell, 1, gap)
    splitting = NO_MOVE
    for pile in range(table.n_piles):
        end = end_of(table, pile)
        face_up = end - first_face_up(table, pile)
        group = largest_group(table, pile)
        if group < face_up and may_fill_gap(table, card_at(table, end - group)):
            return make_move(pile, group, gap)
        if face_up > 1 and may_fill_gap(table, card_at(table, end - 1)):
            splitting = make_move(pile, 1, gap)
    return splitting


@subroutine
def _fill_gaps_and_deal(table: Record, trail: Record) -> bool:
    while True:
        targets = scratch(TARGETS)
        find_targets(table, targets)
        if may_deal(table, targets):
            _step(table, DEAL, trail)
            return True
        filler = _gap_filler(table, lowest_bit(targets.gaps)) if table.fill_gaps and targets.gaps else NO_MOVE
        if filler == NO_MOVE:
            return False
        _step(table, filler, trail)


@jitable
def _deal_until(table: Record, drawn: int, trail: Record) -> None:
    """Deal until the waste holds so many cards. That changes no pile, so only the first deal can set off a move."""
    if table.drawn != drawn:
        _step(table, DEAL, trail)
    length = int(trail.length)
    while table.drawn != drawn:
        trail.actions[length] = deal_action(table)
        length += 1
        deal_to_waste(table)
    trail.length = length


@jitable
def _next_safe_move(table: Record) -> int:
    """A run stays where too few cards would be left to fill the gaps. So does a waste card, if draws would shift."""
    if table.by_runs and table.fill_gaps and stock_size(table) and start_of(table, TALON) - RANKS < table.n_piles:
        return NO_MOVE
    if table.draw == 1 and table.safe >> waste_top(table) & 1:
        return make_move(WASTE, 1, FOUNDATION)
    return safe_move(table)


@subroutine
def play_row(table: Record, row: int, trail: Record) -> bool:
    """Make a row's moves, and send safe cards up. False if it cannot be finished; the moves made were legal."""
    move = move_in(row)
    trail.length = 0
    trail.touched = 0
    if drawn_in(row):
        _deal_until(table, drawn_in(row), trail)
    if move == DEAL:
        if not _fill_gaps_and_deal(table, trail):
            return False
    elif count_of(move) > 1 and count_of(move) > largest_group(table, source_of(move)):
        if not _carry(table, move, trail):
            return False
    else:
        _step(table, move, trail)
    move = _next_safe_move(table)
    while move != NO_MOVE:
        _step(table, move, trail)
        move = _next_safe_move(table)
    return True


@jitable
def look_through_stock(table: Record, trail: Record) -> None:
    """Where passes are unlimited, seeing the whole stock costs nothing."""
    trail.length = 0
    while deals_freely(table) and stock_is_hidden(table):
        _step(table, DEAL, trail)
