"""Counting what a card player looks at in a removal game. docs/menu.md says what each tally means.

A card's *partners* are those that it pairs with; or with heaps, those that it can follow.
"""

import numpy as np

from solitaire_envs.core.cards import ACE, KING, rank_of
from solitaire_envs.games.removal.moves import waste_source
from solitaire_envs.games.removal.outlook import longest_chain
from solitaire_envs.games.removal.rules import cleared, free_card
from solitaire_envs.games.removal.survey import can_leave
from solitaire_envs.games.removal.table import (
    EVERY_RANK,
    FIRST_HEAP,
    RANK_LIMIT,
    STOCK_TO_PILES,
    TALON,
    card_at,
    card_in,
    end_of,
    filled_places,
    layout_size,
    partners_of,
    size_of,
    start_of,
    stock_size,
    stock_start,
)
from solitaire_envs.games.waste import has_pass_left
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.counts import add_to_each, items_above, sum_of_products, sum_over, surplus
from solitaire_envs.jit.machine import add_items, clear, count_bits, scratch
from solitaire_envs.menu.columns import TALLIES
from solitaire_envs.menu.removal.columns import Tally

TALLIES_TYPE = record_type(tallies=(np.int16, TALLIES))
_ENOUGH_PARTNERS = 4
_LONGEST_WAIT = 16
_BY_RANK = (np.int8, RANK_LIMIT)
_SUPPLY = record_type(
    elsewhere=_BY_RANK,  # its cards in the talon, or unseen
    in_play=_BY_RANK,
    partners_in_layout=_BY_RANK,
    partners_elsewhere=_BY_RANK,
    partners=_BY_RANK,  # in play
)
_IN_PILE = record_type(cards=_BY_RANK)


@jitable
def _count_shape(table: Record, layers: Record, tallies: Array) -> None:
    filled = filled_places(table)
    tallies[Tally.COVERINGS] = sum_over(table.blockers, filled)
    tallies[Tally.NEARLY_FREE] = count_bits(filled & items_above(table.blockers, 0) & ~items_above(table.blockers, 1))
    tallies[Tally.BURDEN] = sum_over(layers.n_under, filled)


@jitable
def _count_piles(table: Record, tallies: Array) -> None:
    for pile in range(table.n_piles):
        size = size_of(table, pile)
        tallies[Tally.GAPS] += size == 0
        tallies[Tally.COVERINGS] += max(size - 1, 0)
        tallies[Tally.NEARLY_FREE] += size > 1
        tallies[Tally.BURDEN] += size * (size - 1) >> 1


@jitable
def _find_supply(table: Record, survey: Record, supply: Record) -> tuple[int, int]:
    """Returns the set of ranks that need a partner, and of those that a free card of the layout is waiting for."""
    add_items(supply.elsewhere, survey.in_waste)
    add_items(supply.elsewhere, survey.in_stock)
    add_items(supply.elsewhere, survey.unseen)
    add_items(supply.in_play, supply.elsewhere)
    add_items(supply.in_play, survey.in_layout)
    paired = awaited = 0
    for rank in range(ACE, KING + 1):
        partners = partners_of(table, rank)
        add_to_each(supply.partners_in_layout, partners, survey.in_layout[rank])
        add_to_each(supply.partners_elsewhere, partners, supply.elsewhere[rank])
        paired |= partners
        awaited |= partners * (survey.free_in_layout[rank] > 0)
    add_items(supply.partners, supply.partners_in_layout)
    add_items(supply.partners, supply.partners_elsewhere)
    return paired & ~int(table.alone), awaited


@jitable
def _count_supply(table: Record, survey: Record, supply: Record, needy: int, tallies: Array) -> None:
    """Over the set of ranks that need a partner."""
    free = survey.free_in_layout
    tallies[Tally.FREE_RANKS] = count_bits(items_above(free, 0) & needy)
    tallies[Tally.FREE_UNSERVED] = sum_over(free, needy & ~items_above(supply.partners_elsewhere, 0))
    tallies[Tally.FREE_PARTNERS] = sum_of_products(free, supply.partners_elsewhere, needy)
    tallies[Tally.BEYOND_TALON] = surplus(survey.in_layout, supply.partners_elsewhere, needy)
    tallies[Tally.BEYOND_LAYOUT] = 0 if table.n_heaps else surplus(supply.elsewhere, supply.partners_in_layout, needy)
    tallies[Tally.SHORTAGE] = surplus(survey.in_layout, supply.partners, needy)
    tallies[Tally.UNEVENNESS] = sum_of_products(survey.in_layout, supply.in_play, needy)


@jitable
def _with_partners(partners: int) -> int:
    """A count of one card among those with so many partners. Each byte of the word counts one such number."""
    return 1 << 8 * min(partners, _ENOUGH_PARTNERS)


@jitable
def _count_partners(table: Record, layers: Record, supply: Record, needy: int, tallies: Array) -> None:
    """In a game of pairs, a card cannot leave with one that lies over or under it."""
    add_to_each(supply.partners, ~needy, _ENOUGH_PARTNERS)
    cards = 0
    filled = filled_places(table)
    for place in range(table.n_places):
        rank = rank_of(card_in(table, place))
        in_the_way = count_bits(layers.partners_in_the_way[place] & filled)
        cards += _with_partners(int(supply.partners[rank]) - in_the_way)
    may_be_gathered = table.stock == STOCK_TO_PILES and has_pass_left(table)
    for pile in range(0 if may_be_gathered else table.n_piles):
        in_pile = scratch(_IN_PILE).cards
        for index in range(start_of(table, pile), end_of(table, pile)):
            in_pile[rank_of(card_at(table, index))] += 1
        for index in range(start_of(table, pile), end_of(table, pile)):
            rank = rank_of(card_at(table, index))
            cards += _with_partners(int(supply.partners[rank]) - sum_over(in_pile, partners_of(table, rank)))
    tallies[Tally.BLOCKED_FOR_GOOD] = cards & 255
    tallies[Tally.ONE_PARTNER] = cards >> 8 & 255
    tallies[Tally.TWO_PARTNERS] = cards >> 16 & 255
    tallies[Tally.THREE_PARTNERS] = cards >> 24 & 255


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
def count_tallies(table: Record, survey: Record, layers: Record, out: Array) -> None:
    """`survey` must be up to date."""
    tallies = scratch(TALLIES_TYPE).tallies  # on the stack, where they stay in registers
    _count_shape(table, layers, tallies)
    _count_piles(table, tallies)
    supply = scratch(_SUPPLY)
    needy, awaited = _find_supply(table, survey, supply)
    _count_supply(table, survey, supply, needy, tallies)
    free = sum_over(survey.free_in_layout, EVERY_RANK) + int(survey.free_in_layout[0])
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
        _count_partners(table, layers, supply, needy, tallies)
    else:
        tallies[Tally.LINKS] = sum_over(survey.free_in_layout, awaited)
        if tallies[Tally.CAN_LEAVE]:
            tallies[Tally.CHAIN], tallies[Tally.CHAIN_FREES] = longest_chain(table, survey.fitting)
    plays_from_waste = table.n_heaps > 0 and table.n_sources > waste_source(table)
    _count_talon(table, survey, survey.fitting if plays_from_waste else awaited, tallies)
    clear(out)
    add_items(out, tallies)
