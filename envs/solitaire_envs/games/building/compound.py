"""Making a compound move: one or more single moves, made by the rules and written down as a line.

A compound move is a move of `moves.py` that may need others around it:

- A run that may not move at once is carried over, through free cells and gaps.
- For a card of the talon, deals come first. Higher bits hold the size of the waste when that card shows.
- Before a deal, the gaps are filled where the rules ask for that.

`candidates.py` lists them, for the menu and the planner alike.
"""

import numpy as np

from solitaire_envs.core.cards import FIRST_CARD, NO_CARD, RANKS, bit
from solitaire_envs.games.building.knowledge import reveals
from solitaire_envs.games.building.moves import (
    ALL_PILES,
    CELL,
    DEAL,
    EVERYWHERE,
    MOVE_BITS,
    WASTE,
    action_of,
    count_of,
    deal_action,
    make_move,
    source_of,
    target_of,
)
from solitaire_envs.games.building.ranks import MOVE_CARD, MOVE_CARD_OR_PILE, MOVE_SUIT_RUN
from solitaire_envs.games.building.rules import (
    TARGETS,
    cards_moved,
    find_targets,
    largest_group,
    make,
    may_deal,
    may_fill_gap,
    may_move_together,
    move_cards,
    piles_for,
    play,
)
from solitaire_envs.games.building.safety import safe_move
from solitaire_envs.games.building.table import (
    EMPTY_TAKES_ANY,
    MOST_CARDS,
    MOST_CELLS,
    MOST_PILES,
    STOCK_TO_PILES,
    can_refill,
    card_at,
    count_free_cells,
    end_of,
    first_face_up,
    free_cell,
    gaps_of,
    size_of,
    stock_is_hidden,
    stock_size,
)
from solitaire_envs.games.waste import draw_or_turn_over
from solitaire_envs.jit.compiling import Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import copy_of, lowest_bit, scratch
from solitaire_envs.jit.moves import NO_MOVE

_MOST_CARRIED = RANKS  # groups, each of which may move four times
MOST_SINGLE_MOVES = 2 * MOST_CARDS + 4 * _MOST_CARRIED  # dealing and sending up, or carrying a run and sending up

LINE = record_type(
    length=np.int64,
    changed=np.int64,  # a set of places, in which WASTE stands for the whole talon
    sources=np.int64,  # of those, the ones that cards have left. The others have only grown
    to_afterstate=np.bool_,  # if so, no card turns up and none goes up by itself
    actions=(np.uint16, MOST_SINGLE_MOVES),
)
_PARKED = record_type(cells=(np.int8, MOST_CELLS), piles=(np.int8, MOST_PILES))


@jitable
def after_drawing(drawn: int, move: int) -> int:
    """The compound move that deals until the waste holds so many cards, and then makes the move."""
    return int(drawn) << MOVE_BITS | move


@jitable
def move_in(compound: int) -> int:
    return int(compound) & (bit(MOVE_BITS) - 1)


@jitable
def drawn_in(compound: int) -> int:
    return int(compound) >> MOVE_BITS


@jitable
def deals_blind(table: Record) -> bool:
    """Whether a deal leads to an afterstate. One onto the piles always does, since a search does not look past it."""
    return table.stock == STOCK_TO_PILES or stock_is_hidden(table)


@jitable
def moves_singly(table: Record) -> bool:
    return table.move == MOVE_CARD or table.move == MOVE_CARD_OR_PILE


@jitable
def groups_carried(table: Record, gaps: int) -> int:
    """How many groups that may not move together can be carried over, through the free cells and so many gaps.

    A gap that would be refilled is no place to park.
    """
    through_gaps = gaps + 1 if table.empty == EMPTY_TAKES_ANY and not can_refill(table) else 1
    if moves_singly(table):
        return min((count_free_cells(table) + 1) * through_gaps, _MOST_CARRIED)
    return min(through_gaps, _MOST_CARRIED) if table.move == MOVE_SUIT_RUN else 1


@jitable
def must_be_carried(table: Record, move: int) -> bool:
    return count_of(move) > 1 and not may_move_together(table, source_of(move), count_of(move))


@jitable
def start_line(line: Record, to_afterstate: bool) -> None:
    line.length = 0
    line.changed = 0
    line.sources = 0
    line.to_afterstate = to_afterstate


@jitable
def empties_pile(table: Record, move: int) -> bool:
    return source_of(move) < table.n_piles and size_of(table, source_of(move)) == cards_moved(table, move)


@subroutine
def step(table: Record, move: int, line: Record) -> None:
    """Make a single move, and add it to the line."""
    line.actions[line.length] = action_of(table, move)
    line.length += 1
    if move == DEAL:
        line.changed |= bit(WASTE) | ALL_PILES * (table.stock == STOCK_TO_PILES)
    else:
        line.changed |= bit(source_of(move)) | bit(target_of(move))
        line.sources |= bit(source_of(move))
    if can_refill(table) and empties_pile(table, move):
        line.changed = EVERYWHERE
    if not line.to_afterstate:
        cleared = table.cleared
        make(table, move)
        if table.auto_play and table.cleared != cleared:
            line.changed = line.sources = EVERYWHERE
    elif move != DEAL:
        move_cards(table, move)
    elif not deals_blind(table):
        draw_or_turn_over(table, stock_size(table))


@subroutine
def _step_onto(table: Record, source: int, count: int, target: int, line: Record) -> bool:
    """Move cards onto a pile, unless automatic play has taken them or their host since the line began."""
    if table.auto_play:
        targets = scratch(TARGETS)
        find_targets(table, targets)
        card = card_at(table, end_of(table, source) - count) if source < CELL else table.cell[source - CELL]
        if count < 1 or card < FIRST_CARD or not piles_for(table, targets, card) >> target & 1:
            return False
    step(table, make_move(source, count, target), line)
    return True


@subroutine
def _carry_through_cells(table: Record, source: int, staying: int, target: int, line: Record) -> bool:
    """Move all but the lowest `staying` cards of a pile: a group that may move together, or single cards."""
    cells = scratch(_PARKED).cells
    parked = 0
    while moves_singly(table) and size_of(table, source) > staying + 1:
        cells[parked] = free_cell(table)
        parked += 1
        step(table, make_move(source, 1, CELL), line)
    if not _step_onto(table, source, size_of(table, source) - staying, target, line):
        return False
    for last in range(parked - 1, -1, -1):
        _step_onto(table, CELL + cells[last], 1, target, line)
    return True


@subroutine
def _carry(table: Record, move: int, line: Record) -> bool:
    """Park the top of a run in gaps until the rest can move at once, and then bring it all back."""
    source = source_of(move)
    target = target_of(move)
    staying = size_of(table, source) - count_of(move)
    gaps = gaps_of(table) & ~bit(target)
    piles = scratch(_PARKED).piles
    parked = 0
    while True:
        at_once = count_free_cells(table) + 1 if moves_singly(table) else largest_group(table, source)
        if size_of(table, source) - staying <= at_once:
            break
        gap = lowest_bit(gaps)
        if gaps == 0 or not _carry_through_cells(table, source, size_of(table, source) - at_once, gap, line):
            return False
        gaps &= gaps - 1
        piles[parked] = gap
        parked += 1
    if not _carry_through_cells(table, source, staying, target, line):
        return False
    for last in range(parked - 1, -1, -1):
        _carry_through_cells(table, piles[last], 0, target, line)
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


@jitable
def _fill_gaps_and_deal(table: Record, line: Record) -> bool:
    while True:
        gaps = gaps_of(table) if table.fill_gaps else 0
        if may_deal(table, gaps):
            step(table, DEAL, line)
            return True
        filler = _gap_filler(table, lowest_bit(gaps)) if gaps else NO_MOVE
        if filler == NO_MOVE:
            return False
        step(table, filler, line)


@jitable
def _deal_until(table: Record, drawn: int, line: Record) -> None:
    """Deal until the waste holds so many cards. That changes no pile, so only the first deal can set off a move."""
    if table.drawn != drawn:
        step(table, DEAL, line)
    length = int(line.length)
    while table.drawn != drawn:
        line.actions[length] = deal_action(table)
        length += 1
        draw_or_turn_over(table, stock_size(table))
    line.length = length


@subroutine
def make_compound(table: Record, compound: int, line: Record) -> bool:
    """Returns False if it cannot be finished. The moves made until then were legal."""
    move = move_in(compound)
    if drawn_in(compound):
        _deal_until(table, drawn_in(compound), line)
    if move == DEAL:
        return _fill_gaps_and_deal(table, line)
    if must_be_carried(table, move):
        return _carry(table, move, line)
    step(table, move, line)
    return True


@jitable
def send_safe_cards_up(table: Record, line: Record) -> None:
    move = safe_move(table, table.safe)
    while move != NO_MOVE:
        step(table, move, line)
        move = safe_move(table, table.safe)


@jitable
def end_at_reveal(start: Record, line: Record) -> None:
    """Drop the actions after the first that turns up an unknown card, so that the player sees it before going on."""
    table = copy_of(start)
    for made in range(line.length):
        if reveals(table, line.actions[made]):
            line.length = made + 1
            break
        play(table, line.actions[made])
