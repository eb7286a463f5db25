"""Counting what a card player looks at in a removal game. docs/menu.md says what each tally means.

A card's *partners* are those that it pairs with; or with heaps, those that it can follow.
"""

import numpy as np

from solitaire_envs.core.cards import ACE, KING, NO_CARD, rank_of
from solitaire_envs.games.removal.moves import waste_source
from solitaire_envs.games.removal.outlook import PLACE_SETS, longest_chain, places_under
from solitaire_envs.games.removal.rules import cleared, free_card
from solitaire_envs.games.removal.survey import can_leave, sum_over
from solitaire_envs.games.removal.table import (
    FIRST_HEAP,
    RANK_LIMIT,
    STOCK_TO_PILES,
    TALON,
    card_at,
    card_in,
    end_of,
    layout_size,
    leaves_alone,
    partners_of,
    size_of,
    start_of,
    stock_size,
    stock_start,
)
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import add_items, clear, count_bits, lowest_bit, scratch
from solitaire_envs.menu.columns import TALLIES
from solitaire_envs.menu.removal.columns import Tally

TALLIES_TYPE = record_type(tallies=(np.int16, TALLIES))
_ENOUGH_PARTNERS = 4
_LONGEST_WAIT = 16
_RANKS = record_type(
    places=(np.int64, RANK_LIMIT),  # the set of the shape's places that hold each rank
    partner_places=(np.int64, RANK_LIMIT),  # those that hold its partners
    elsewhere=(np.int8, RANK_LIMIT),  # its cards in the talon, or unseen
    partners=(np.int8, RANK_LIMIT),  # its partners in play
)
_IN_PILE = record_type(cards=(np.int8, RANK_LIMIT))


@jitable
def _count_shape(table: Record, overlaps: Array, ranks: Record, tallies: Array) -> None:
    filled = coverings = nearly_free = burden = 0
    for place in range(table.n_places):
        card = card_in(table, place)
        is_filled = int(card != NO_CARD)
        ranks.places[rank_of(card)] |= PLACE_SETS[place] * is_filled
        burden += count_bits(places_under(overlaps, place) & filled) * is_filled
        filled |= PLACE_SETS[place] * is_filled
        coverings += int(table.blockers[place]) * is_filled
        nearly_free += int(table.blockers[place] == 1) & is_filled
    tallies[Tally.COVERINGS] = coverings
    tallies[Tally.NEARLY_FREE] = nearly_free
    tallies[Tally.BURDEN] = burden


@jitable
def _count_piles(table: Record, tallies: Array) -> None:
    for pile in range(table.n_piles):
        size = size_of(table, pile)
        tallies[Tally.GAPS] += size == 0
        tallies[Tally.COVERINGS] += max(size - 1, 0)
        tallies[Tally.NEARLY_FREE] += size > 1
        tallies[Tally.BURDEN] += size * (size - 1) >> 1


@jitable
def _count_ranks(table: Record, survey: Record, ranks: Record, tallies: Array) -> int:
    """Supply and demand. Returns the set of ranks that a free card of the layout is waiting for."""
    for rank in range(ACE, KING + 1):
        ranks.elsewhere[rank] = survey.in_waste[rank] + survey.in_stock[rank] + survey.unseen[rank]
    awaited = 0
    for rank in range(ACE, KING + 1):
        partners = partners_of(table, rank)
        if partners == 0 or leaves_alone(table, rank):
            continue
        in_layout = elsewhere = free_partners = places = 0
        others = partners
        while others:
            other = lowest_bit(others)
            others &= others - 1
            in_layout += int(survey.in_layout[other])
            elsewhere += int(ranks.elsewhere[other])
            free_partners += int(survey.free_in_layout[other])
            places |= ranks.places[other]
        ranks.partners[rank] = in_layout + elsewhere
        ranks.partner_places[rank] = places
        free = int(survey.free_in_layout[rank])
        left = int(survey.in_layout[rank] + ranks.elsewhere[rank])
        awaited |= partners * (free > 0)
        tallies[Tally.FREE_RANKS] += free > 0
        tallies[Tally.LINKS] += free * (free_partners > (partners >> rank & 1))
        tallies[Tally.FREE_UNSERVED] += free * (elsewhere == 0)
        tallies[Tally.FREE_PARTNERS] += free * elsewhere
        tallies[Tally.BEYOND_TALON] += max(int(survey.in_layout[rank]) - elsewhere, 0)
        tallies[Tally.BEYOND_LAYOUT] += max(int(ranks.elsewhere[rank]) - in_layout, 0)
        tallies[Tally.SHORTAGE] += max(int(survey.in_layout[rank]) - in_layout - elsewhere, 0)
        tallies[Tally.UNEVENNESS] += left * int(survey.in_layout[rank])
    return awaited


@jitable
def _note_partners(partners: int, counts: bool, tallies: Array) -> None:
    tallies[Tally.BLOCKED_FOR_GOOD] += counts & (partners == 0)
    tallies[Tally.ONE_PARTNER] += counts & (partners == 1)
    tallies[Tally.TWO_PARTNERS] += counts & (partners == 2)
    tallies[Tally.PARTNERS] += counts * min(partners, _ENOUGH_PARTNERS)


@jitable
def _needs_partner(table: Record, rank: int) -> bool:
    return (table.partners[rank] != 0) & (not leaves_alone(table, rank))


@jitable
def _count_partners(table: Record, overlaps: Array, ranks: Record, tallies: Array) -> None:
    """In a game of pairs, a card cannot leave with one that lies over or under it."""
    for place in range(table.n_places):
        rank = rank_of(card_in(table, place))
        in_the_way = count_bits(overlaps[place] & ranks.partner_places[rank])
        _note_partners(int(ranks.partners[rank]) - in_the_way, _needs_partner(table, rank), tallies)
    may_be_gathered = table.stock == STOCK_TO_PILES and table.pass_number != table.passes
    for pile in range(0 if may_be_gathered else table.n_piles):
        in_pile = scratch(_IN_PILE).cards
        for index in range(start_of(table, pile), end_of(table, pile)):
            in_pile[rank_of(card_at(table, index))] += 1
        for index in range(start_of(table, pile), end_of(table, pile)):
            rank = rank_of(card_at(table, index))
            in_the_way = sum_over(in_pile, partners_of(table, rank))
            _note_partners(int(ranks.partners[rank]) - in_the_way, _needs_partner(table, rank), tallies)


@jitable
def _count_talon(table: Record, survey: Record, useful: int, tallies: Array) -> None:
    """`useful` is the set of ranks that would let a card of the layout leave, or a heap take one from the talon."""
    tallies[Tally.STOCK] = stock_size(table)
    tallies[Tally.WASTE] = table.drawn
    tallies[Tally.STOCK_FITS] = sum_over(survey.in_stock, useful)
    tallies[Tally.TALON_FITS] = tallies[Tally.STOCK_FITS] + sum_over(survey.in_waste, useful)
    if table.drawn > 1:
        tallies[Tally.UNDER_WASTE_FITS] = useful >> rank_of(card_at(table, stock_start(table) - 2)) & 1
    for source in range(waste_source(table), table.n_sources):
        tallies[Tally.TALON_CAN_LEAVE] += can_leave(survey, rank_of(free_card(table, source)))
    wait = 0
    longest_wait = min(stock_size(table) - int(survey.in_stock[0]), _LONGEST_WAIT)
    while wait < longest_wait and not useful >> rank_of(card_at(table, stock_start(table) + wait)) & 1:
        wait += 1
    tallies[Tally.WAIT] = wait
    pairs = 0
    for index in range(start_of(table, TALON) + 1, end_of(table, TALON) - int(survey.in_stock[0])):
        pairs += partners_of(table, rank_of(card_at(table, index - 1))) >> rank_of(card_at(table, index)) & 1
    tallies[Tally.TALON_PAIRS] = pairs


@subroutine
def count_tallies(table: Record, survey: Record, overlaps: Array, out: Array) -> None:
    """`survey` must be up to date."""
    tallies = scratch(TALLIES_TYPE).tallies  # on the stack, where they stay in registers
    ranks = scratch(_RANKS)
    _count_shape(table, overlaps, ranks, tallies)
    _count_piles(table, tallies)
    awaited = _count_ranks(table, survey, ranks, tallies)
    free = sum_over(survey.free_in_layout, survey.free) + int(survey.free_in_layout[0])
    tallies[Tally.LAYOUT] = layout_size(table)
    tallies[Tally.FREE] = free
    tallies[Tally.FACE_DOWN] = (layout_size(table) - free) * table.covered_down
    tallies[Tally.TURNING_UP] = survey.free_in_layout[0]
    tallies[Tally.CLEARED] = cleared(table)
    tallies[Tally.CAN_LEAVE] = sum_over(survey.free_in_layout, survey.leaving)
    tallies[Tally.OUTS] = sum_over(survey.unseen, survey.fitting)
    tallies[Tally.WELCOME] = sum_over(survey.unseen, awaited)
    for heap in range(table.n_heaps):
        tallies[Tally.EMPTY_HEAPS] += size_of(table, FIRST_HEAP + heap) == 0
    if table.n_heaps == 0:
        _count_partners(table, overlaps, ranks, tallies)
    elif tallies[Tally.CAN_LEAVE]:
        tallies[Tally.CHAIN], tallies[Tally.CHAIN_FREES] = longest_chain(table, survey.fitting)
    plays_from_waste = table.n_heaps > 0 and table.n_sources > waste_source(table)
    _count_talon(table, survey, survey.fitting if plays_from_waste else awaited, tallies)
    clear(out)
    add_items(out, tallies)
