"""What a row of the menu does: one move of the player's choice, and then those that leave nothing to choose."""

import numpy as np

from solitaire_envs.core.cards import bit
from solitaire_envs.games.removal.moves import deal_action, lone_action, waste_source
from solitaire_envs.games.removal.rules import FREE, find_free, is_won, may_deal, play, taken_by
from solitaire_envs.games.removal.table import MOST_CARDS, STOCK_TO_WASTE, leaves_alone, partners_of, stock_size
from solitaire_envs.games.waste import STALEMATE
from solitaire_envs.jit.compiling import Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import unwritten
from solitaire_envs.jit.moves import NO_MOVE

MOST_SINGLE_MOVES = 2 * MOST_CARDS + 4  # two passes. Any that would follow are rows like the others
LINE = record_type(length=np.int64, actions=(np.int16, MOST_SINGLE_MOVES))


@jitable
def deal_is_offered(table: Record) -> bool:
    """Unless it would bring the stalemate about."""
    counts_as_idle = stock_size(table) == 0 and (table.stock == STOCK_TO_WASTE or table.passes == 0)
    return may_deal(table) and table.idle_turns + counts_as_idle < STALEMATE


@jitable
def note_and_play(table: Record, action: int, line: Record) -> None:
    line.actions[line.length] = action
    line.length += 1
    play(table, action)


@jitable
def _lone_move(table: Record, free: Record) -> int:
    """That of a free card which leaves alone and is nobody's partner. One in the talon stays if draws would shift."""
    for i in range(free.count if table.alone & free.rank_set else 0):
        rank = int(free.ranks[i])
        shifts_draws = table.draw > 1 and free.sources[i] >= waste_source(table)
        if leaves_alone(table, rank) and partners_of(table, rank) == 0 and not shifts_draws:
            return lone_action(int(free.sources[i]))
    return NO_MOVE


@jitable
def _any_can_leave(table: Record, free: Record) -> bool:
    fitting = int(table.alone)
    for heap in range(table.n_heaps):
        fitting |= taken_by(table, heap)
    earlier_ranks = 0
    for rank in free.ranks[: 0 if table.n_heaps else free.count]:
        fitting |= partners_of(table, rank) & earlier_ranks
        earlier_ranks |= bit(rank)
    return fitting & free.rank_set != 0


@subroutine
def play_on(table: Record, line: Record, deals: bool) -> None:
    """Remove the cards that leave alone. With `deals`, also deal for as long as nothing else can be done."""
    free = unwritten(FREE)
    while line.length < MOST_SINGLE_MOVES and not is_won(table):
        find_free(table, free)
        action = _lone_move(table, free)
        if action == NO_MOVE and deals and deal_is_offered(table) and not _any_can_leave(table, free):
            action = deal_action(table)
        if action == NO_MOVE:
            return
        note_and_play(table, action, line)
