"""Counting what a card player looks at in a position. docs/menu.md says what each tally means."""

import numpy as np

from solitaire_envs.core.cards import FIRST_CARD, KING, NO_CARD, SUITS, bit, cards_of_rank, make_card, rank_of
from solitaire_envs.games.building.rules import gap_fillers
from solitaire_envs.games.building.table import (
    ALL_CLUBS,
    TALON,
    accepted_by,
    card_at,
    size_of,
    start_of,
)
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import add_items, clear, count_bits, highest_bit, lowest_bit, scratch, unite_items
from solitaire_envs.menu.building.compound import deals_freely, groups_carried
from solitaire_envs.menu.building.survey import DEEPEST, FARTHEST_GAP, PILE, REAL_CARDS, pile_in, talon_in
from solitaire_envs.menu.columns import TALLIES, Tally

_KINGS = cards_of_rank(KING)
TALLIES_TYPE = record_type(tallies=(np.int16, TALLIES))
_DEPTHS = record_type(within=(np.int64, DEEPEST))


@jitable
def _accepted_by_any(table: Record, hosts: int) -> int:
    """Every rank accepts the suits that a Two does, so one product serves all the hosts of a suit."""
    cards = 0
    for suit in range(SUITS):
        aces = accepted_by(table, make_card(2, suit)) >> FIRST_CARD
        cards |= ((hosts >> suit & ALL_CLUBS) >> SUITS) * aces
    return cards & REAL_CARDS


@jitable
def _count_stores(table: Record, talon: Record, tallies: Array) -> int:
    """Count the cells, the talon and the foundations. Returns the set of cards in cells."""
    in_cells = 0
    for card in table.cell[: table.n_cells]:
        tallies[Tally.FREE_CELLS] += card == NO_CARD
        tallies[Tally.CELL_RANKS] += rank_of(card)
        in_cells |= bit(card)
    tallies[Tally.IN_REACH] = talon.n_places
    tallies[Tally.WASTE] = 0 if deals_freely(table) else table.drawn
    tallies[Tally.STOCK] = size_of(table, TALON) - tallies[Tally.WASTE]
    tallies[Tally.CLEARED] = table.cleared
    if table.wanted:
        tallies[Tally.FOUNDATION_SPREAD] = rank_of(highest_bit(table.wanted)) - rank_of(lowest_bit(table.wanted))
    return in_cells & REAL_CARDS


@jitable
def _count_depths(table: Record, survey: Record, in_cells: int, tallies: Array) -> None:
    """How deep the cards lie that the foundations need next, and those after them, as far as they are in sight."""
    talon = talon_in(survey)
    in_sight = talon.in_sight
    within = scratch(_DEPTHS).within
    for index in range(table.n_piles):
        pile = pile_in(survey, index)
        in_sight |= pile.face_up
        unite_items(within, pile.within)
    after_next = table.wanted << SUITS & table.pending
    for depth in range(DEEPEST):
        near = within[depth] | talon.within[depth] | in_cells
        tallies[Tally.WANTED_DEPTH] += count_bits(table.wanted & in_sight & ~near)
        tallies[Tally.NEXT_DEPTH] += count_bits(after_next & in_sight & ~near)
        tallies[Tally.NEAREST_WANTED] += table.wanted & near == 0


@jitable
def _soon_in_reach(table: Record, talon: Record, playable: int) -> int:
    """The set of cards in the talon that playing one of these from it would bring into reach."""
    first = start_of(table, TALON)
    size = size_of(table, TALON)
    cards = 0
    earliest = size
    for index in range(talon.n_places):
        drawn = int(talon.places[index])
        is_playable = playable >> card_at(table, first + drawn - 1) & 1
        cards |= (is_playable & (drawn > 1)) << card_at(table, first + drawn - 2)
        earliest = min(earliest, drawn if is_playable else size)
    if deals_freely(table):  # in the next pass, every later card has moved up by one place
        for drawn in range(3, size, 3):
            cards |= int(drawn >= earliest) << card_at(table, first + drawn)
    return cards


@jitable
def _count_prospects(table: Record, survey: Record, fitting: int, blockers: int, unseen: int, tallies: Array) -> None:
    """What lies two moves ahead. `fitting` cards could be built now, and `blockers` cover face-down ones."""
    talon = talon_in(survey)
    playable = talon.in_reach & (fitting | table.wanted)
    soon = 0
    if playable:
        soon_in_reach = talon.in_reach | _soon_in_reach(table, talon, playable)
        soon = soon_in_reach & (fitting | _accepted_by_any(table, playable & fitting))
        soon_up = soon_in_reach & (table.wanted | (playable & table.wanted) << SUITS)
        tallies[Tally.TALON_SOON_PLAYABLE] = count_bits((soon | soon_up) & ~playable)
    tallies[Tally.TALON_FITS] = count_bits(talon.in_sight & (fitting | table.wanted))
    tallies[Tally.TALON_RANKS] = talon.ranks
    stranded = talon.in_sight & ~fitting & ~_accepted_by_any(table, talon.in_sight)
    tallies[Tally.TALON_STRANDED] = count_bits(stranded)
    for pile in range(table.n_piles if blockers else 0):
        blocker = pile_in(survey, pile).lowest & blockers
        face_down = table.face_down[pile] * (blocker != 0)
        hosts = pile_in(survey, pile).hosts * (face_down > 0)
        is_stuck = (hosts & talon.in_sight == 0) & (blocker & fitting == 0)
        tallies[Tally.HOST_IN_TALON] += hosts & talon.in_sight != 0
        tallies[Tally.HOST_SOON_PLAYABLE] += hosts & soon != 0
        tallies[Tally.HOST_UNSEEN] += face_down * (is_stuck & (hosts & unseen != 0))
        tallies[Tally.BLOCKED_FOR_GOOD] += face_down * (is_stuck & (hosts & unseen == 0))


@jitable
def _count_moves(table: Record, survey: Record, in_cells: int, gaps: int, unseen: int, tallies: Array) -> None:
    """What could be played next."""
    tops = accepted = accepted_twice = 0
    for index in range(table.n_piles):
        pile = pile_in(survey, index)
        tops |= pile.top
        accepted_twice |= accepted & pile.accepted
        accepted |= pile.accepted
    fills_gap = gap_fillers(table) * (gaps > 0)
    room = groups_carried(table, gaps)
    movers = blockers = 0
    nearest_gap = FARTHEST_GAP
    for index in range(table.n_piles):
        pile = pile_in(survey, index)
        has_host = accepted_twice | accepted & ~pile.accepted
        may_leave = has_host | table.wanted & pile.top
        loose = pile.loose * (pile.groups <= room)
        blocker = pile.lowest & loose * (table.face_down[index] > 0)
        bottom = pile.lowest & loose & ~blocker
        blockers |= blocker
        movers |= loose & ~(bottom & _KINGS)
        tallies[Tally.CAN_TURN_UP] += blocker & (may_leave | fills_gap) != 0
        tallies[Tally.CAN_EMPTY] += bottom & may_leave != 0
        tallies[Tally.GROUPS_CAN_MOVE] += count_bits(loose & has_host)
        tallies[Tally.GROUPS_CAN_JOIN] += count_bits(pile.off_suit & tops >> SUITS & has_host)
        nearest_gap = min(nearest_gap, pile.to_clear)
    talon = talon_in(survey)
    survey.waiting = movers | in_cells | talon.in_reach
    new_hosts = (in_cells | talon.in_reach) & (accepted | fills_gap) if blockers else 0
    tallies[Tally.CAN_GO_UP] = count_bits((tops | in_cells) & table.wanted)
    tallies[Tally.TALON_CAN_GO_UP] = count_bits(talon.in_reach & table.wanted)
    tallies[Tally.TALON_CAN_BUILD] = count_bits(talon.in_reach & accepted)
    tallies[Tally.CELLS_CAN_BUILD] = count_bits(in_cells & accepted)
    tallies[Tally.SOON_TURN_UP] = count_bits(blockers & _accepted_by_any(table, new_hosts))
    tallies[Tally.HOST_IN_REACH] = count_bits(blockers & _accepted_by_any(table, talon.in_reach))
    tallies[Tally.OUTS] = count_bits(unseen & (accepted | table.wanted))
    tallies[Tally.KINGS_WAITING] = count_bits(survey.waiting & _KINGS)
    tallies[Tally.NEAREST_GAP] = nearest_gap
    tallies[Tally.ACCEPTED] = count_bits(accepted & table.pending)
    _count_prospects(table, survey, accepted | fills_gap, blockers, unseen, tallies)


@subroutine
def count_tallies(table: Record, survey: Record, unseen: int, out: Array) -> None:
    """`survey` must be up to date. `unseen` is the set of cards that are among the unknown ones."""
    sums = scratch(PILE).tallies
    for index in range(table.n_piles):
        add_items(sums, pile_in(survey, index).tallies)
    tallies = scratch(TALLIES_TYPE).tallies
    in_cells = _count_stores(table, talon_in(survey), tallies)
    if table.wanted:
        _count_depths(table, survey, in_cells, tallies)
    _count_moves(table, survey, in_cells, sums[Tally.GAPS], unseen, tallies)
    clear(out)
    add_items(out, tallies)
    add_items(out, sums)
