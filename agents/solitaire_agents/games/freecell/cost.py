"""How bad a move's result looks: a weighted sum of counts, which the heuristic and the solver weigh differently.

The heuristic's play is pinned, so a count must keep its meaning. One survey of the piles serves all the moves from a
position, so that none of them has to walk the piles again.
"""

import numpy as np

from solitaire_envs.core.cards import (
    CARD_LIMIT,
    FIRST_CARD,
    FULL_DECK,
    KING,
    NO_CARD,
    SUITS,
    bit,
    make_card,
    rank_of,
    suit_of,
)
from solitaire_envs.games.freecell.rules import PILES, PLACES, builds_on, cleared, gaps
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, records
from solitaire_envs.jit.machine import count_bits

WEIGHTS = record_type(
    # Disorder, counted for each card in a pile. A break is a card that lies on one that it could not be built on.
    is_break=np.int64,
    under_break=np.int64,  # for each card under a break
    host_under_break=np.int64,  # for each of those that it could be built on
    blocks=np.int64,  # if a lower card is under it
    blocks_own_suit=np.int64,
    lower_under=np.int64,  # for each lower card under it
    low_bottom=np.int64,  # for each rank by which a pile's bottom card falls short of a King
    # Burial, counted for each card above one that a foundation needs.
    over_wanted=np.int64,
    over_safe=np.int64,
    over_next_wanted=np.int64,
    # The table.
    card_up=np.int64,
    full_cell=np.int64,
    gap=np.int64,
    no_room=np.int64,  # if there is neither a free cell nor a gap
    cell_can_build=np.int64,
    top_can_build=np.int64,
    stuck=np.int64,  # if no move is left
    move_made=np.int64,  # for each move of the solver's line so far
)
SURVEY = record_type(
    cards=(np.int64, PLACES),  # the set of cards in each pile; empty for a cell
    above=(np.int64, CARD_LIMIT + 2 * SUITS),  # for each card, and the two that a full foundation would want
    place=(np.uint8, CARD_LIMIT),
)

_LOWER = np.array([sum(bit(low) for low in FULL_DECK if rank_of(low) < rank_of(card)) for card in range(CARD_LIMIT)])
_OF_SUIT = np.array([sum(bit(card) for card in FULL_DECK if suit_of(card) == suit) for suit in range(SUITS)])
_HOSTS = np.array([sum(bit(host) for host in FULL_DECK if builds_on(card, host)) for card in range(CARD_LIMIT)])
_GUESTS = np.array([sum(bit(card) for card in FULL_DECK if builds_on(card, host)) for host in range(CARD_LIMIT)])


def weighing(**weights: int) -> Array:
    """An array of one WEIGHTS record. Counts that are not named weigh nothing."""
    record = records(1, WEIGHTS)
    for name, weight in weights.items():
        record[name] = weight
    return record


@jitable
def _index(card: int) -> int:
    return int(card) & 63  # the mask spares each lookup a test for a negative index


@jitable
def take_survey(state: Record, survey: Record) -> None:
    """Fill a zeroed SURVEY record."""
    for pile in range(PILES):
        card, above = _index(state.top[pile]), 0
        while card != NO_CARD:
            survey.above[card], survey.place[card] = above, pile
            card, above = _index(state.beneath[card]), above | bit(card)
        survey.cards[pile] = above
    for cell in range(PILES, PLACES):
        survey.place[_index(state.top[cell])] = cell


@jitable
def _disorder(weights: Record, card: int, onto: int, under: int) -> int:
    """Of a card that lies on `onto`, above the set `under`."""
    lower = under & _LOWER[card]
    as_break = (
        weights.is_break
        + weights.under_break * count_bits(under)
        + weights.host_under_break * count_bits(under & _HOSTS[card])
    )
    return (
        as_break * ((under != 0) & (_HOSTS[card] & bit(onto) == 0))
        + weights.blocks * (lower != 0)
        + weights.blocks_own_suit * (lower & _OF_SUIT[suit_of(card)] != 0)
        + weights.lower_under * count_bits(lower)
        + weights.low_bottom * (KING - rank_of(card)) * (onto == NO_CARD)
    )


@jitable
def _disorder_before(state: Record, survey: Record, weights: Record, card: int) -> int:
    under = survey.cards[survey.place[card]] & ~survey.above[card] & ~bit(card)
    return _disorder(weights, card, state.beneath[card], under)


@jitable
def _burial(after: Record, survey: Record, weights: Record, lifted: int, covered: int) -> int:
    """Once the cards of the set `lifted` have left their places, and one card has come onto the set `covered`."""
    wanted = safe = next_wanted = 0
    for suit in range(SUITS):
        card = _index(make_card(after.foundation[suit] + 1, suit))
        depth = count_bits(survey.above[card] & ~lifted)
        wanted, safe = wanted + depth, safe + depth * (after.safe >> card & 1)
        next_wanted += count_bits(survey.above[card + SUITS] & ~lifted)
    return (
        weights.over_wanted * (wanted + count_bits(covered & after.wanted))
        + weights.over_safe * (safe + count_bits(covered & after.safe))
        + weights.over_next_wanted * (next_wanted + count_bits(covered >> SUITS & after.wanted))
    )


@jitable
def _table(after: Record, weights: Record) -> int:
    tops = guests = 0
    for pile in range(PILES):
        tops, guests = tops | bit(after.top[pile]), guests | _GUESTS[_index(after.top[pile])]
    in_cells, no_room = after.loose & ~tops, after.empty == 0
    return (
        weights.card_up * cleared(after)
        + weights.full_cell * count_bits(in_cells)
        + weights.gap * count_bits(gaps(after))
        + weights.no_room * no_room
        + weights.cell_can_build * count_bits(guests & in_cells)
        + weights.top_can_build * count_bits(guests & tops)
        + weights.stuck * (no_room & (after.loose & (guests | after.wanted) == 0))
    )


@jitable
def untidiness(state: Record, survey: Record, weights: Record) -> int:
    """All costs of the surveyed position but its disorder."""
    return _burial(state, survey, weights, 0, 0) + _table(state, weights)


@jitable
def judge(state: Record, survey: Record, after: Record, source: int, weights: Record) -> tuple[int, int]:
    """The disorder that a move from the place `source` added, and all the other costs of the position `after` it."""
    card = _index(state.top[source])
    onto = _index(after.beneath[card])
    lifted, covered = bit(card), survey.cards[survey.place[onto]] * (onto >= FIRST_CARD)
    added = _disorder(weights, card, onto, covered) - _disorder_before(state, survey, weights, card)
    if after.wanted != state.wanted:
        for suit in range(SUITS):
            for rank in range(state.foundation[suit] + 1, after.foundation[suit] + 1):
                gone = _index(make_card(rank, suit))
                added -= _disorder_before(state, survey, weights, gone) * (gone != card)
                lifted |= bit(gone)
    return added, _burial(after, survey, weights, lifted, covered) + _table(after, weights)
