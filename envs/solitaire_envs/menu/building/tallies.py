"""The menu's tallies of a position, from its surveys. docs/menu.md says what each means."""

import numpy as np

from solitaire_envs.core.cards import NO_CARD, SUITS, bit, rank_of
from solitaire_envs.games.building.candidates import deals_freely
from solitaire_envs.games.building.compound import groups_carried
from solitaire_envs.games.building.ranks import ALL_CARDS, KINGS, accepted_by_any, by_height, height_of, next_up
from solitaire_envs.games.building.rules import gap_fillers
from solitaire_envs.games.building.table import (
    MOST_PILES,
    TALON,
    card_at,
    covered_in_reserve,
    size_of,
    start_of,
    top_card,
)
from solitaire_envs.games.unknown import UNKNOWN
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import add_items, clear, count_bits, highest_bit, lowest_bit, scratch, unwritten
from solitaire_envs.jit.vectors import (
    Vector,
    bytes_of,
    least,
    nonzero,
    sizes,
    total,
    union,
    unions_of_others,
    unions_onward,
    vector_of,
)
from solitaire_envs.menu.building.columns import Tally
from solitaire_envs.menu.building.surveys import COUNTS, DEEPEST, FARTHEST_GAP, PILE_ITEMS, tops_of
from solitaire_envs.menu.columns import TALLIES

TALLIES_TYPE = record_type(tallies=(np.int16, TALLIES))
_LENGTHS = record_type(few=(np.int8, 8), usual=(np.int8, 16), all=(np.int8, PILE_ITEMS))  # of vectors
_DEPTHS = int.from_bytes(range(DEEPEST), "big")  # of the bytes of `topmost`
_OUT_OF_REACH = 3  # the depth of a stock card that dealing passes over
_DRAW_THREE = 3


@jitable
def _count_piles(vector: Vector) -> int:
    """Those whose item is not 0."""
    return count_bits(nonzero(vector))


@jitable
def _count_stores(table: Record, surveys: Record, tallies: Array) -> int:
    """Count the cells, the reserve, the talon and the foundations. Returns the set of cards in cells.

    A free card of the reserve counts as one in a cell, and a covered one as face down.
    """
    in_cells = 0
    for card in table.cell[: table.n_cells]:
        tallies[Tally.FREE_CELLS] += card == NO_CARD
        tallies[Tally.CELL_RANKS] += height_of(table, card)
        in_cells |= bit(card)
    for stack in range(table.n_piles, table.n_stacks):
        card = top_card(table, stack)
        tallies[Tally.TURNING_UP] += card == UNKNOWN
        tallies[Tally.CELL_RANKS] += height_of(table, card)
        in_cells |= bit(card)
    tallies[Tally.FACE_DOWN] = covered_in_reserve(table)
    tallies[Tally.IN_REACH] = surveys.n_places
    tallies[Tally.WASTE] = 0 if deals_freely(table) else table.drawn
    tallies[Tally.STOCK] = size_of(table, TALON) - tallies[Tally.WASTE]
    tallies[Tally.CLEARED] = table.cleared
    if table.wanted:
        wanted = by_height(table, table.wanted)
        tallies[Tally.FOUNDATION_SPREAD] = rank_of(highest_bit(wanted)) - rank_of(lowest_bit(wanted))
    return in_cells & ALL_CARDS


@jitable
def _count_depths(table: Record, surveys: Record, piles: Array, in_cells: int, tallies: Array) -> None:
    """How deep the cards lie that the foundations need next, and those after them, as far as they are in sight.

    Here a vector has an item for each depth. A card's depth is the number of them at which it is still too far.
    """
    at_depth = 1 << bytes_of(surveys.waste_topmost)
    for pile in range(len(piles)):
        at_depth = at_depth | 1 << bytes_of(surveys.topmost[pile])
    dealt_past = surveys.in_sight * deals_freely(table) * (bytes_of(_DEPTHS) >= _OUT_OF_REACH)
    near = unions_onward(at_depth) | in_cells | surveys.in_reach | dealt_past
    too_far = ~near & (union(vector_of(surveys.face_up, piles)) | surveys.in_sight)
    after_next = next_up(table, table.wanted) & table.pending
    tallies[Tally.WANTED_DEPTH] = total(sizes(too_far & table.wanted))
    tallies[Tally.NEXT_DEPTH] = total(sizes(too_far & after_next))
    tallies[Tally.NEAREST_WANTED] = total(near & table.wanted == 0)


@jitable
def _soon_in_reach(table: Record, surveys: Record, playable: int) -> int:
    """The set of cards in the talon that playing one of these from it would bring into reach."""
    first = start_of(table, TALON)
    size = size_of(table, TALON)
    cards = 0
    earliest = size
    for index in range(surveys.n_places):
        drawn = int(surveys.places[index])
        is_playable = playable >> card_at(table, first + drawn - 1) & 1
        cards |= (is_playable & (drawn > 1)) << card_at(table, first + drawn - 2)
        earliest = min(earliest, drawn if is_playable else size)
    if deals_freely(table):  # in the next pass, every later card has moved up by one place
        for drawn in range(_DRAW_THREE, size, _DRAW_THREE):
            cards |= int(drawn >= earliest) << card_at(table, first + drawn)
    return cards


@jitable
def _count_prospects(
    table: Record, surveys: Record, piles: Array, fitting: int, blockers: int, unseen: int, tallies: Array
) -> None:
    """What lies two moves ahead. `fitting` cards could be built now, and `blockers` cover face-down ones."""
    playable = surveys.in_reach & (fitting | table.wanted)
    soon = 0
    if playable:
        soon_in_reach = surveys.in_reach | _soon_in_reach(table, surveys, playable)
        soon = soon_in_reach & (fitting | accepted_by_any(table, playable & fitting))
        soon_up = soon_in_reach & (table.wanted | next_up(table, playable & table.wanted))
        tallies[Tally.TALON_SOON_PLAYABLE] = count_bits((soon | soon_up) & ~playable)
    hosted_in_talon = accepted_by_any(table, surveys.in_sight) if surveys.in_sight else 0
    tallies[Tally.TALON_FITS] = count_bits(surveys.in_sight & (fitting | table.wanted))
    tallies[Tally.TALON_RANKS] = surveys.talon_ranks
    tallies[Tally.TALON_STRANDED] = count_bits(surveys.in_sight & ~fitting & ~hosted_in_talon)
    if blockers:
        face_down = vector_of(surveys.face_down, piles)
        blocker = (1 << vector_of(surveys.lowest, piles) & blockers) * (face_down > 0)
        stuck = blocker & ~(hosted_in_talon | fitting)
        hosted_unseen = accepted_by_any(table, unseen)
        tallies[Tally.HOST_IN_TALON] = _count_piles(blocker & hosted_in_talon)
        tallies[Tally.HOST_SOON_PLAYABLE] = _count_piles(blocker & accepted_by_any(table, soon)) if soon else 0
        tallies[Tally.HOST_UNSEEN] = total(face_down * (stuck & hosted_unseen != 0))
        tallies[Tally.BLOCKED_FOR_GOOD] = total(face_down * (stuck & ~hosted_unseen != 0))


@jitable
def _count_moves(
    table: Record, surveys: Record, piles: Array, in_cells: int, gaps: int, unseen: int, tallies: Array
) -> int:
    """What could be played next. Returns the set of cards that could move if they had a host."""
    # Vectors, with a set of cards for each pile.
    top = tops_of(surveys, piles)
    has_host = unions_of_others(vector_of(surveys.accepted, piles))
    may_leave = has_host | top & table.wanted
    loose = vector_of(surveys.loose, piles) * (vector_of(surveys.groups, piles) <= groups_carried(table, gaps))
    lowest = loose & 1 << vector_of(surveys.lowest, piles)
    blocker = lowest * (vector_of(surveys.face_down, piles) > 0)
    bottom = lowest & ~blocker
    # Sets for the whole table.
    tops = union(top)
    accepted = union(vector_of(surveys.accepted, piles))
    fills_gap = gap_fillers(table) * (gaps > 0)
    blockers = union(blocker)
    at_hand = in_cells | surveys.in_reach
    waiting = union(loose & ~(bottom & KINGS)) | at_hand

    tallies[Tally.CAN_TURN_UP] = _count_piles(blocker & (may_leave | fills_gap))
    tallies[Tally.CAN_EMPTY] = _count_piles(bottom & may_leave)
    tallies[Tally.GROUPS_CAN_MOVE] = total(sizes(loose & has_host))
    tallies[Tally.GROUPS_CAN_JOIN] = total(sizes(vector_of(surveys.off_suit, piles) & has_host & tops >> SUITS))
    tallies[Tally.CAN_GO_UP] = count_bits((tops | in_cells) & table.wanted)
    tallies[Tally.TALON_CAN_GO_UP] = count_bits(surveys.in_reach & table.wanted)
    tallies[Tally.TALON_CAN_BUILD] = count_bits(surveys.in_reach & accepted)
    tallies[Tally.CELLS_CAN_BUILD] = count_bits(in_cells & accepted)
    tallies[Tally.OUTS] = count_bits(unseen & (accepted | table.wanted))
    tallies[Tally.KINGS_WAITING] = count_bits(waiting & KINGS)
    tallies[Tally.NEAREST_GAP] = min(least(vector_of(surveys.to_clear, piles)), FARTHEST_GAP)
    tallies[Tally.ACCEPTED] = count_bits(accepted & table.pending)
    if blockers and at_hand:
        tallies[Tally.SOON_TURN_UP] = count_bits(blockers & accepted_by_any(table, at_hand & (accepted | fills_gap)))
        tallies[Tally.HOST_IN_REACH] = count_bits(blockers & accepted_by_any(table, surveys.in_reach))
    _count_prospects(table, surveys, piles, accepted | fills_gap, blockers, unseen, tallies)
    return waiting


@subroutine
def _count_tallies(table: Record, surveys: Record, piles: Array, unseen: int, out: Array) -> int:
    """Only the length of `piles` counts, which is that of the vectors. Each length is compiled apart."""
    sums = scratch(COUNTS).counts
    for pile in range(min(len(piles), MOST_PILES)):
        add_items(sums, surveys.piles[pile].counts)
    tallies = scratch(TALLIES_TYPE).tallies  # on the stack, where they stay in registers
    in_cells = _count_stores(table, surveys, tallies)
    if table.wanted:
        _count_depths(table, surveys, piles, in_cells, tallies)
    waiting = _count_moves(table, surveys, piles, in_cells, sums[Tally.GAPS], unseen, tallies)
    clear(out)
    add_items(out, tallies)
    add_items(out, sums)
    return waiting


@jitable
def count_tallies(table: Record, surveys: Record, unseen: int, out: Array) -> int:
    """`unseen` is the set of cards among the unknown ones. Returns the set of those that could use a host."""
    lengths = unwritten(_LENGTHS)
    if table.n_piles <= len(lengths.few):
        return _count_tallies(table, surveys, lengths.few, unseen, out)
    if table.n_piles <= len(lengths.usual):
        return _count_tallies(table, surveys, lengths.usual, unseen, out)
    return _count_tallies(table, surveys, lengths.all, unseen, out)
