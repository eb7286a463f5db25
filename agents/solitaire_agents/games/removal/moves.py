"""The moves of the planner and the solver in every removal game.

A move is an action of the game, with a number above it: so many deals through a known stock come first. So with a waste
or a heap, every move takes a card off the table, and `deal` is a move of its own only where it shows an unknown card.
A move that costs nothing is forced.
"""

import numpy as np

from solitaire_agents.search.planning import ACTION_BITS, AFTERSTATE, PASSING, SCORED, Moves, last_action
from solitaire_envs.core.cards import SUITS, bit, make_card, rank_of
from solitaire_envs.games.removal.knowledge import (
    count_hidden,
    fill_unknown,
    forget_unknown,
    list_unknown,
    unknown_in_stock,
)
from solitaire_envs.games.removal.memory import key
from solitaire_envs.games.removal.moves import deal_action, heap_action, lone_action, pair_action, waste_source
from solitaire_envs.games.removal.rules import (
    FREE,
    HAND,
    deal_from_stock,
    find_free,
    is_won,
    may_deal,
    play,
    taken_by,
)
from solitaire_envs.games.removal.table import (
    STOCK_TO_HEAP,
    STOCK_TO_PILES,
    STOCK_TO_WASTE,
    TALON,
    card_at,
    layout_size,
    leaves_alone,
    partners_of,
    size_of,
    start_of,
    stock_size,
)
from solitaire_envs.games.unknown import shuffle_cards
from solitaire_envs.games.waste import STALEMATE, has_pass_left
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import copy_of, count_bits, lowest_bit, scratch, unwritten
from solitaire_envs.jit.moves import NO_MOVE

_NO_RANK = 0
_RNG = record_type(stream=np.int64)


@jitable
def deals_of(move: int) -> int:
    return move >> ACTION_BITS


@jitable
def _after_deals(deals: int, action: int) -> int:
    return deals << ACTION_BITS | action


@jitable
def make(state: Record, move: int) -> None:
    for _ in range(deals_of(move)):
        deal_from_stock(state)
    play(state, last_action(move))


@jitable
def write_actions(state: Record, move: int, listed: Record) -> None:
    for i in range(deals_of(move)):
        listed.actions[i] = deal_action(state)
    listed.actions[deals_of(move)] = last_action(move)
    listed.count = deals_of(move) + 1


@jitable
def only_leaves_alone(state: Record, rank: int) -> bool:
    """As a King does in Pyramid. No other card needs it."""
    return leaves_alone(state, rank) and partners_of(state, rank) == 0


@jitable
def _left_of_rank(state: Record, rank: int) -> int:
    """How many cards of a rank are still in a game of pairs, which is no secret."""
    left = SUITS * int(state.decks)
    for suit in range(SUITS):
        left -= state.gone[make_card(rank, suit)]
    return left


@jitable
def _count_harmless(state: Record, free: Record) -> int:
    """How many of the free cards, from the first, can leave sooner without any change to what later deals offer."""
    if state.stock == STOCK_TO_PILES:  # with unlimited passes even the shape's cards matter: they put off the stalemate
        end = int(state.n_places) if state.passes else 0
    else:
        end = int(state.n_sources) if state.draw == 1 else waste_source(state)
    count = int(free.count)
    while count and free.sources[count - 1] >= end:
        count -= 1
    return count


@jitable
def _count_free(free: Record, count: int, rank: int) -> int:
    cards = 0
    for i in range(count):
        cards += free.ranks[i] == rank
    return cards


@jitable
def _all_can_pair_now(state: Record, free: Record, count: int, rank: int) -> bool:
    """Whether a rank and its one partner need no others, and all their cards are free and can leave together."""
    partners = partners_of(state, rank)
    if partners & free.rank_set == 0 or count_bits(partners) != 1:
        return False
    partner = lowest_bit(partners)
    left = _left_of_rank(state, rank)
    if partners_of(state, partner) != bit(rank) or leaves_alone(state, rank) or leaves_alone(state, partner):
        return False
    if _count_free(free, count, rank) != left:
        return False
    if partner == rank:
        return left % 2 == 0
    return _left_of_rank(state, partner) == left and _count_free(free, count, partner) == left


@subroutine
def _safe_match(state: Record) -> int:
    """Cards that a win would remove in just this way, sooner or later."""
    free = unwritten(FREE)
    find_free(state, free)
    count = _count_harmless(state, free)
    for i in range(count):
        rank = int(free.ranks[i])
        if only_leaves_alone(state, rank):
            return lone_action(int(free.sources[i]))
        if _all_can_pair_now(state, free, count, rank):
            for other in range(i + 1, count):
                if partners_of(state, rank) >> free.ranks[other] & 1:
                    return pair_action(state, int(free.sources[i]), int(free.sources[other]))
    return NO_MOVE


@jitable
def forced_move(state: Record) -> int:
    if is_won(state) or state.idle_turns == STALEMATE:
        return NO_MOVE
    if state.n_heaps == 0:
        return _safe_match(state)
    return deal_action(state) if state.stock == STOCK_TO_HEAP and layout_size(state) == 0 else NO_MOVE


@jitable
def _add_to_heaps(state: Record, source: int, rank: int, deals: int, out: Array, count: int) -> int:
    """Of heaps that take the same ranks, one is as good as another."""
    for heap in range(state.n_heaps):
        taken = taken_by(state, heap)
        is_new = taken >> rank & 1 != 0
        for earlier in range(heap if is_new else 0):
            is_new &= taken_by(state, earlier) != taken
        if is_new:
            out[count] = _after_deals(deals, heap_action(state, source, heap))
            count += 1
    return count


@subroutine
def _add_card(
    state: Record, free: Record, others: int, source: int, rank: int, deals: int, out: Array, count: int
) -> int:
    """The ways for one card to leave: onto a heap, alone, or with one of the first `others` free cards."""
    if state.n_heaps:
        return _add_to_heaps(state, source, rank, deals, out, count)
    if leaves_alone(state, rank):
        out[count] = _after_deals(deals, lone_action(source))
        count += 1
    partners = partners_of(state, rank)
    for other in range(others if partners & free.rank_set else 0):
        if partners >> free.ranks[other] & 1:
            out[count] = _after_deals(deals, pair_action(state, int(free.sources[other]), source))
            count += 1
    return count


@jitable
def _add_after_dealing_to_heap(state: Record, free: Record, out: Array, count: int) -> int:
    """Each free card that the heap does not take now, after the fewest deals that let it go."""
    waiting = free.rank_set & ~taken_by(state, 0)
    for deals in range(1, stock_size(state) + 1):
        taken = waiting & partners_of(state, rank_of(card_at(state, start_of(state, TALON) + deals - 1)))
        waiting &= ~taken
        for i in range(free.count if taken else 0):
            if taken >> free.ranks[i] & 1:
                out[count] = _after_deals(deals, heap_action(state, int(free.sources[i]), 0))
                count += 1
    return count


@jitable
def _add_after_dealing_to_waste(state: Record, free: Record, out: Array, count: int) -> int:
    """The moves of the talon's cards in the rest of this pass and in the next. Later passes show nothing new."""
    waste = waste_source(state)
    in_layout = int(free.count)
    while in_layout and free.sources[in_layout - 1] >= waste:
        in_layout -= 1
    size = size_of(state, TALON)
    drawn = int(state.drawn)
    may_turn = has_pass_left(state) and state.idle_turns + 1 < STALEMATE
    deals = 0
    while drawn < size or may_turn:
        may_turn &= drawn < size
        drawn = min(drawn + state.draw, size) if drawn < size else 0
        deals += 1
        if state.draw == 1 and drawn == state.drawn:
            break  # it has gone full circle
        index = start_of(state, TALON) + drawn
        on_waste = rank_of(card_at(state, index - 1)) if drawn else _NO_RANK
        on_stock = rank_of(card_at(state, index)) if state.stock_top and drawn < size else _NO_RANK
        was_free_before = state.stock_top and state.draw == 1  # as the stock's next card
        if on_waste and not was_free_before:
            count = _add_card(state, free, in_layout, waste, on_waste, deals, out, count)
        if on_stock:
            count = _add_card(state, free, in_layout, waste + 1, on_stock, deals, out, count)
        if state.n_heaps == 0 and partners_of(state, on_waste) >> on_stock & 1:
            out[count] = _after_deals(deals, pair_action(state, waste, waste + 1))
            count += 1
        if state.draw == 1 and (only_leaves_alone(state, on_waste) or only_leaves_alone(state, on_stock)):
            break  # it is best to remove that card in passing
    return count


@subroutine
def candidates(state: Record, out: Array) -> int:
    out[0] = forced_move(state)
    if out[0] != NO_MOVE:
        return 1
    if state.idle_turns == STALEMATE:
        return 0
    free = unwritten(FREE)
    find_free(state, free)
    count = 0
    for i in range(free.count):
        count = _add_card(state, free, i, int(free.sources[i]), int(free.ranks[i]), 0, out, count)
    if not may_deal(state):
        return count
    if unknown_in_stock(state) or state.stock == STOCK_TO_PILES:
        out[count] = deal_action(state)
        return count + 1
    if state.stock == STOCK_TO_WASTE:
        return _add_after_dealing_to_waste(state, free, out, count)
    return _add_after_dealing_to_heap(state, free, out, count)


@subroutine
def begin(state: Record, move: int) -> int:
    """A move that would turn a card up is left wholly to `make`. `foresee` shows what is known of its result."""
    hidden = count_hidden(state)
    if hidden:
        trial = copy_of(state)
        make(trial, move)
        if count_hidden(trial) < hidden:
            return AFTERSTATE
    make(state, move)
    return SCORED if forced_move(state) == NO_MOVE else PASSING


@subroutine
def foresee(state: Record, move: int) -> None:
    """Turn a state into what the player knows of it; at an afterstate, of the result of `move`."""
    forget_unknown(state)
    if move != NO_MOVE:
        make(state, move)


@jitable
def outcomes(state: Record, move: int) -> int:
    return count_hidden(state)


@subroutine
def arrange(state: Record, move: int, outcome: int) -> None:
    """The outcomes are the rotations of one shuffle. So each unknown card comes to each place once."""
    pool = scratch(HAND).cards
    rotated = scratch(HAND).cards
    forget_unknown(state)
    count = list_unknown(state, pool)
    shuffle_cards(pool[:count], scratch(_RNG))
    for i in range(count):
        rotated[i] = pool[(i + outcome) % count]
    fill_unknown(state, rotated)


@jitable
def knows_all(state: Record) -> bool:
    return count_hidden(state) == 0


MOVES = Moves(candidates, begin, make, key, outcomes=outcomes, arrange=arrange, spell=write_actions)
