"""The compound moves that are worth considering in a position.

A search considers all of them, and the menu shows a part. Where passes are limited, the menu offers deals one by one,
and not a card that is several deals away. And where whole runs go up but others may move, it leaves a card on a host of
another suit.
"""

import numpy as np

from solitaire_envs.core.cards import NO_CARD, SUITS, bit, suit_of
from solitaire_envs.games.building.compound import after_drawing, groups_carried, moves_singly
from solitaire_envs.games.building.moves import CELL, DEAL, FOUNDATION, WASTE, make_move
from solitaire_envs.games.building.ranks import (
    MOVE_ANY,
    MOVE_CARD_OR_PILE,
    MOVE_SUIT_RUN,
    accepted_by,
    accepts,
    continues_suit,
    height_of,
    moves_with,
    turns_round,
)
from solitaire_envs.games.building.rules import (
    HAND,
    TARGETS,
    card_from,
    find_targets,
    gap_fillers,
    goes_up,
    has_whole_run,
    hosts_for,
    may_fill_gap,
    moves_whole,
)
from solitaire_envs.games.building.table import (
    MOST_CARDS,
    MOST_PILES,
    STOCK_TO_WASTE,
    TALON,
    card_at,
    end_of,
    first_face_up,
    size_of,
    start_of,
    stock_is_hidden,
    stock_size,
    top_card,
)
from solitaire_envs.games.waste import STALEMATE, has_pass_left
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import count_bits, lowest_bit, scratch, unwritten

# Each card can go onto any pile, up or into a cell.
CANDIDATES = record_type(count=np.int64, moves=(np.int32, MOST_CARDS * (MOST_PILES + 2) + 1))
_LOWEST_TAKEN_BACK = 3  # a Two could take only an Ace, which can go up itself


@jitable
def deals_freely(table: Record) -> bool:
    """Whether passes are unlimited."""
    return table.stock == STOCK_TO_WASTE and table.passes == 0


@jitable
def _may_turn_waste(table: Record) -> bool:
    return table.stock == STOCK_TO_WASTE and has_pass_left(table) and table.idle_turns + 1 < STALEMATE


@jitable
def list_reach(table: Record, through_stock: bool, out: Array) -> int:
    """Write each size of the waste at which a card can be played from it, and return how many there are.

    Dealing `through_stock` reaches every `draw`-th card from here on, the same from the start in the next pass, and the
    last card.
    """
    drawn = int(table.drawn)
    if not through_stock:
        out[0] = drawn
        return int(drawn > 0)
    draw = int(table.draw)
    size = size_of(table, TALON)
    has_next_pass = _may_turn_waste(table)
    count = 0
    if not has_next_pass or drawn % draw:  # or else the next pass shows the same cards
        place = drawn or draw
        while place < size:
            out[count] = place
            count += 1
            place += draw
    place = draw
    while has_next_pass and place < size:
        out[count] = place
        count += 1
        place += draw
    out[count] = size
    return count + (size > 0)


@jitable
def _offer(out: Record, first_move: int, places: int) -> None:
    """Add a move for each of a set of targets. `first_move` is the one with pile 0 as its target."""
    while places:
        out.moves[out.count] = first_move | make_move(0, 0, lowest_bit(places))
        out.count += 1
        places &= places - 1


@jitable
def _first_gap_for(table: Record, targets: Record, card: int) -> int:
    """A set of at most one pile, since one gap is as good as another."""
    first_gap = targets.gaps & -targets.gaps
    return first_gap * may_fill_gap(table, card)


@jitable
def _places_for(table: Record, targets: Record, card: int) -> int:
    """The set of piles and the foundation, as far as they take one card."""
    up = bit(FOUNDATION) * goes_up(table, card)
    return hosts_for(targets, card) | _first_gap_for(table, targets, card) | up


@jitable
def _suit_run_below(table: Record, pile: int, end: int, card: int) -> int:
    """How many face-up cards before `end` continue a run in the suit of `card`."""
    index = end
    while index > first_face_up(table, pile) and continues_suit(card_at(table, index - 1), card):
        index -= 1
        card = card_at(table, index)
    return end - index


@subroutine
def _longer_in_suit(table: Record, pile: int, base: int, hosts: int) -> int:
    """The hosts on which the group from index `base` would be part of a longer run in its suit."""
    card = card_at(table, base)
    here = _suit_run_below(table, pile, base, card)
    better = 0
    while hosts:
        host = lowest_bit(hosts)
        hosts &= hosts - 1
        better |= bit(host) * (_suit_run_below(table, host, end_of(table, host), card) > here)
    return better


@jitable
def _is_settled(table: Record, under: int, card: int, for_search: bool) -> bool:
    """Whether a card lies so well that it moves only for a reason. Built both ways, runs are turned over at will."""
    if table.both_ways or not accepts(table, under, card) or goes_up(table, under):
        return False
    needs_its_suit = table.move == MOVE_SUIT_RUN or (for_search and table.by_runs)
    return suit_of(under) == suit_of(card) or not needs_its_suit


@jitable
def _offer_groups(table: Record, targets: Record, pile: int, for_search: bool, out: Record) -> None:
    end = end_of(table, pile)
    lowest = first_face_up(table, pile)
    gaps = count_bits(targets.gaps)
    most_onto_host = groups_carried(table, gaps)
    most_into_gap = groups_carried(table, gaps - 1)
    groups = 1
    above = NO_CARD  # the card on this one, if they move together
    for base in range(end - 1, lowest - 1, -1):
        card = card_at(table, base)
        under = card_at(table, base - 1) * (base > lowest)
        hosts = hosts_for(targets, card) & ~bit(pile)
        may_leave = (base > start_of(table, pile)) & (groups <= most_into_gap)
        gap = _first_gap_for(table, targets, card) * may_leave
        if hosts | gap:
            if _is_settled(table, under, card, for_search):
                is_single = moves_singly(table)  # a run that is too long to carry has to go in parts
                if not (is_single and groups == most_onto_host):
                    hosts = _longer_in_suit(table, pile, base, hosts) if table.by_runs and hosts else 0
                if not (is_single and groups == most_into_gap):
                    gap = 0
            _offer(out, make_move(pile, end - base, 0), hosts | gap)
        is_joined = moves_with(table, under, card)
        if table.both_ways and table.move != MOVE_ANY:
            is_joined &= above == NO_CARD or not turns_round(under, above)
            above = card * is_joined
        groups += not is_joined
        if (groups > most_onto_host) | (not (is_joined | accepts(table, under, card))):
            break
    if table.move == MOVE_CARD_OR_PILE and end - lowest > most_onto_host and moves_whole(table, pile):
        _offer(out, make_move(pile, end - lowest, 0), hosts_for(targets, card_at(table, lowest)) & ~bit(pile))


@jitable
def _offer_talon(table: Record, targets: Record, through_stock: bool, out: Record) -> None:
    playable = placeable_cards(table, targets.accepted, targets.gaps != 0)
    reach = unwritten(HAND).cards
    for drawn in reach[: list_reach(table, through_stock, reach)]:
        card = card_at(table, start_of(table, TALON) + drawn - 1)
        if playable >> card & 1 or targets.cell:
            places = _places_for(table, targets, card) | targets.cell
            _offer(out, after_drawing(drawn, make_move(WASTE, 1, 0)), places)


@jitable
def _offer_take_backs(table: Record, targets: Record, waiting: int, out: Record) -> None:
    for source in range(FOUNDATION, FOUNDATION + SUITS):
        card = card_from(table, source)
        if height_of(table, card) >= _LOWEST_TAKEN_BACK and accepted_by(table, card) & waiting:
            _offer(out, make_move(source, 1, 0), hosts_for(targets, card) | _first_gap_for(table, targets, card))


@jitable
def placeable_cards(table: Record, accepted: int, has_gap: bool) -> int:
    """The set of cards that a pile or a foundation would take."""
    return accepted | gap_fillers(table) * has_gap | table.wanted


@subroutine
def list_candidates(table: Record, piles: int, waiting: int, for_search: bool, out: Record) -> None:
    """Only the set `piles` is searched for cards to move, so a caller that knows more can save time.

    `waiting` is the set of cards that could use a host. A card comes back from its foundation only to be one.
    """
    out.count = 0
    if table.idle_turns == STALEMATE:
        return
    targets = scratch(TARGETS)
    find_targets(table, targets)
    piles &= (bit(table.n_piles) - 1) & ~targets.gaps
    while piles:
        pile = lowest_bit(piles)
        piles &= piles - 1
        up = goes_up(table, top_card(table, pile)) or has_whole_run(table, pile)
        _offer(out, make_move(pile, 1, 0), bit(FOUNDATION) * up | targets.cell)
        _offer_groups(table, targets, pile, for_search, out)
    for source in range(table.n_piles, table.n_stacks):
        card = card_from(table, source)
        if card != NO_CARD:
            _offer(out, make_move(source, 1, 0), _places_for(table, targets, card) | targets.cell)
    for source in range(CELL, CELL + table.n_cells):
        card = card_from(table, source)
        if card != NO_CARD:
            _offer(out, make_move(source, 1, 0), _places_for(table, targets, card))
    through_stock = table.stock == STOCK_TO_WASTE and not stock_is_hidden(table) and (for_search or deals_freely(table))
    _offer_talon(table, targets, through_stock, out)
    if table.take_back:
        _offer_take_backs(table, targets, waiting, out)
    if not through_stock and (stock_size(table) or (table.drawn and _may_turn_waste(table))):
        out.moves[out.count] = DEAL
        out.count += 1
