"""The solver's prune for the last card of a reserve stack, which may wait there until another card needs it.

Playing it uncovers nothing. So a line that wins can put that move off until just before the first that rests on it:
on a pile, a move onto the card; on a foundation, that of its successor.
"""

from solitaire_agents.games.building.deadlock import cards_between
from solitaire_agents.search.planning import last_action
from solitaire_envs.core.cards import bit
from solitaire_envs.games.building.moves import CELL, DEAL, FOUNDATION, move_of, source_of, target_of
from solitaire_envs.games.building.ranks import next_up
from solitaire_envs.games.building.table import (
    NO_REFILL,
    TALON,
    end_of,
    size_of,
    start_of,
    stock_goes_to_piles,
    top_card,
)
from solitaire_envs.jit.compiling import Array, Record, jitable, subroutine
from solitaire_envs.jit.moves import NO_MOVE

_ANY_TARGET = -1


@jitable
def _reserve_can_wait(state: Record) -> bool:
    """Whether the game has one, and nothing happens by itself that a card could come too late for."""
    is_automatic = state.auto_play or stock_goes_to_piles(state) or state.refill != NO_REFILL
    return state.n_stacks > state.n_piles and not (state.by_runs or is_automatic)


@jitable
def _is_reserve_of(state: Record, source: int, cards: int) -> bool:
    return state.n_piles <= source < state.n_stacks and size_of(state, source) == cards


@jitable
def _required_target(state: Record, last_move: int) -> int:
    """The pile that such a card has just gone onto, or _ANY_TARGET."""
    if last_move == NO_MOVE:
        return _ANY_TARGET
    last = move_of(state, last_action(last_move))
    return target_of(last) if _is_reserve_of(state, source_of(last), 0) and target_of(last) < CELL else _ANY_TARGET


@jitable
def _is_needed_up(state: Record, card: int) -> bool:
    """Whether some other card could follow it up at once, perhaps after more such cards; or they end the foundation."""
    waiting = 0
    ready = cards_between(state, start_of(state, TALON), end_of(state, TALON))
    for cell in range(state.n_cells):
        ready |= bit(state.cell[cell])
    for stack in range(state.n_stacks):
        if _is_reserve_of(state, stack, 1):
            waiting |= bit(top_card(state, stack))
        else:
            ready |= bit(top_card(state, stack))
    successor = next_up(state, bit(card))
    while successor & waiting & ~ready:
        successor = next_up(state, successor)
    return successor == 0 or successor & ready != 0


@subroutine
def put_off_reserve_cards(parent: Record, moves: Array, count: int) -> int:
    """As `Search.prune`. A lone candidate may be a safe card's, so it goes up whether it is needed or not."""
    state = parent.state
    if not _reserve_can_wait(state):
        return count
    required = _required_target(state, parent.move)
    kept = 0
    for index in range(count):
        move = move_of(state, last_action(moves[index]))
        is_kept = required == _ANY_TARGET or (move != DEAL and target_of(move) == required)
        if is_kept and count > 1 and target_of(move) == FOUNDATION and _is_reserve_of(state, source_of(move), 1):
            is_kept = _is_needed_up(state, top_card(state, source_of(move)))
        moves[kept] = moves[index]
        kept += is_kept
    return kept
