"""Which rows a position offers, before repeats are left out."""

import numpy as np

from solitaire_envs.core.cards import NO_CARD, SUITS, bit, rank_of
from solitaire_envs.games.building.moves import CELL, DEAL, FOUNDATION, WASTE, make_move
from solitaire_envs.games.building.rules import (
    HAND,
    STALEMATE,
    TARGETS,
    card_from,
    find_targets,
    goes_up,
    has_whole_run,
    hosts_for,
    may_fill_gap,
    moves_with,
)
from solitaire_envs.games.building.table import (
    MOST_CARDS,
    MOST_PILES,
    MOVE_CARD,
    MOVE_SUIT_RUN,
    TALON,
    accepted_by,
    card_at,
    end_of,
    first_face_up,
    size_of,
    start_of,
    stock_size,
    top_card,
)
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import count_bits, lowest_bit, scratch, unwritten
from solitaire_envs.menu.building.compound import after_drawing, deals_freely, groups_carried

# Each card can go up, into a cell, into a gap, or onto one of at most eight cards of the next rank.
CANDIDATES = record_type(count=np.int64, rows=(np.int32, MOST_CARDS * (MOST_PILES - 2) + 1))


@jitable
def list_reach(table: Record, out: Array) -> int:
    """Write each size of the waste at which a card can be played from it, and return how many there are.

    Where passes are unlimited, dealing reaches every `draw`-th card from here on, the same from the start in the next
    pass, and the last card.
    """
    drawn = int(table.drawn)
    if not deals_freely(table):
        out[0] = drawn
        return int(drawn > 0)
    size = size_of(table, TALON)
    count = 0
    if table.draw == 3 and drawn % 3:
        for place in range(drawn, size, 3):
            out[count] = place
            count += 1
    place = int(table.draw)
    while place < size:
        out[count] = place
        count += 1
        place += table.draw
    out[count] = size
    return count + (size > 0)


@subroutine
def _offer(out: Record, first_row: int, places: int) -> None:
    """Add a row for each of a set of targets. `first_row` is the one with pile 0 as its target."""
    while places:
        out.rows[out.count] = first_row | make_move(0, 0, lowest_bit(places))
        out.count += 1
        places &= places - 1


@jitable
def _first_gap_for(table: Record, targets: Record, card: int) -> int:
    """A set, since one gap is as good as another."""
    return (targets.gaps & -targets.gaps) * may_fill_gap(table, card)


@jitable
def _places_for(table: Record, targets: Record, card: int) -> int:
    """The set of piles and the foundation, as far as they take one card."""
    up = int(goes_up(table, card)) << FOUNDATION
    return hosts_for(targets, card) | _first_gap_for(table, targets, card) | up


@jitable
def _suit_run_below(table: Record, pile: int, end: int, card: int) -> int:
    """How many face-up cards before `end` continue a run in the suit of `card`."""
    index = end
    while index > first_face_up(table, pile) and card_at(table, index - 1) == card + SUITS * (end - index + 1):
        index -= 1
    return end - index


@jitable
def _longer_in_suit(table: Record, pile: int, base: int, hosts: int) -> int:
    """The hosts on which the group from index `base` would be part of a longer run in its suit."""
    card = card_at(table, base)
    here = _suit_run_below(table, pile, base, card)
    better = 0
    while hosts:
        host = lowest_bit(hosts)
        hosts &= hosts - 1
        better |= int(_suit_run_below(table, host, end_of(table, host), card) > here) << host
    return better


@subroutine
def _offer_groups(table: Record, targets: Record, pile: int, out: Record) -> None:
    """Cards that lie on a card that accepts them move only for a reason."""
    end = end_of(table, pile)
    lowest = first_face_up(table, pile)
    gaps = count_bits(targets.gaps)
    most_onto_host = groups_carried(table, gaps)
    most_into_gap = groups_carried(table, gaps - 1)
    groups = 1
    for base in range(end - 1, lowest - 1, -1):
        card = card_at(table, base)
        under = card_at(table, base - 1) if base > lowest else NO_CARD
        is_built = accepted_by(table, under) >> card & 1 != 0
        is_joined = base > lowest and moves_with(table, under, card)
        hosts = hosts_for(targets, card) & ~bit(pile)
        may_leave = base > start_of(table, pile) and groups <= most_into_gap
        gap = _first_gap_for(table, targets, card) if may_leave else 0
        if is_built and not goes_up(table, under) and (is_joined or table.move != MOVE_SUIT_RUN):
            is_single = table.move == MOVE_CARD  # a run that is too long to carry has to go in parts
            if not (is_single and groups == most_onto_host):
                hosts = _longer_in_suit(table, pile, base, hosts) if table.by_runs else 0
            if not (is_single and groups == most_into_gap):
                gap = 0
        _offer(out, make_move(pile, end - base, 0), hosts | gap)
        groups += not is_joined
        if groups > most_onto_host or not (is_joined or is_built):
            break


@jitable
def _offer_take_backs(table: Record, targets: Record, waiting: int, out: Record) -> None:
    for source in range(FOUNDATION, FOUNDATION + SUITS):
        card = card_from(table, source)
        if rank_of(card) > 2 and accepted_by(table, card) & waiting:
            _offer(out, make_move(source, 1, 0), hosts_for(targets, card) | _first_gap_for(table, targets, card))


@subroutine
def list_candidates(table: Record, waiting: int, lively: int, out: Record) -> None:
    """`waiting` is the set of cards that could move if they had a host. A card comes back down only to be one.

    No card can leave a pile that is not in the set `lively`.
    """
    out.count = 0
    if table.idle_turns == STALEMATE:
        return
    targets = scratch(TARGETS)
    find_targets(table, targets)
    while lively:
        pile = lowest_bit(lively)
        lively &= lively - 1
        up = goes_up(table, top_card(table, pile)) or has_whole_run(table, pile)
        _offer(out, make_move(pile, 1, 0), int(up) << FOUNDATION | targets.cell)
        _offer_groups(table, targets, pile, out)
    for source in range(CELL, CELL + table.n_cells):
        card = card_from(table, source)
        if card != NO_CARD:
            _offer(out, make_move(source, 1, 0), _places_for(table, targets, card))
    reach = unwritten(HAND).cards
    for drawn in reach[: list_reach(table, reach)]:
        card = card_at(table, start_of(table, TALON) + drawn - 1)
        _offer(out, after_drawing(drawn, make_move(WASTE, 1, 0)), _places_for(table, targets, card) | targets.cell)
    if table.take_back:
        _offer_take_backs(table, targets, waiting, out)
    would_stalemate = stock_size(table) == 0 and table.idle_turns + 1 == STALEMATE
    if size_of(table, TALON) and not deals_freely(table) and not would_stalemate:
        out.rows[out.count] = DEAL
        out.count += 1
