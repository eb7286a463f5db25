"""The further counts that a learned formula weighs in a building game. `search` does without them."""

from enum import IntEnum

from solitaire_agents.games.building.moves import is_deal
from solitaire_envs.core.cards import KING, bit
from solitaire_envs.games.building.candidates import list_reach
from solitaire_envs.games.building.knowledge import first_unknown_in_talon
from solitaire_envs.games.building.ranks import height_of, hosts_of, lower_of_suit
from solitaire_envs.games.building.rules import HAND
from solitaire_envs.games.building.survey import Count
from solitaire_envs.games.building.table import (
    STOCK_TO_WASTE,
    TALON,
    card_at,
    covered_in_reserve,
    reserve_tops,
    size_of,
    start_of,
    stock_is_hidden,
    stock_size,
)
from solitaire_envs.games.waste import turns_left
from solitaire_envs.jit.compiling import Array, Record, jitable
from solitaire_envs.jit.machine import count_bits, lowest_bit, unwritten


class Detail(IntEnum):
    """Those without a comment are a `Count` of the survey."""

    PILES_FACE_DOWN = 0
    SUIT_RUNS = 1
    OVER_LOWER = 2
    OVER_HOST = 3
    BURDEN = 4
    TIDY_PILES = 5
    FIRST_GAP = 6  # 1 if there is any
    LONE_CARDS = 7  # piles of one card
    ACCEPTED = 8  # different cards, still in play, that a pile would take
    TOP_HEIGHTS = 9  # the sum over the different top cards
    UNEVEN = 10  # how far apart the foundations are
    DEALING = 11  # 1 if the next card comes from the stock
    COVERED_IN_RESERVE = 12
    CAN_GO_UP = 13  # different top cards
    AT_HAND_FITTING = 14  # different cards of the cells and the reserve that a pile or a foundation takes
    PASSES_LEFT = 15  # if they are limited, but not to one
    # The known cards of the waste, and of the stock that it has been turned over into.
    LOW_IN_TALON = 16  # each counts from 12 for an Ace to 0 for a King
    TALON_OVER_OWN_SUIT = 17
    TALON_FITTING = 18  # those that a pile or a foundation takes
    IN_REACH = 19  # of those, the ones that dealing can show; or in the last pass, that lie near the top
    TALON_WITHOUT_HOST = 20  # in the piles


_NEAR_THE_TOP = 3  # cards of the waste


@jitable
def _sum_of_heights(state: Record, cards: int) -> int:
    total = 0
    while cards:
        total += height_of(state, lowest_bit(cards))
        cards &= cards - 1
    return total


@jitable
def _unevenness(state: Record) -> float:
    """Of the cards that the foundations want: the sum of the squared distances of their heights from the mean."""
    cards = int(state.wanted)
    squares = 0
    while cards:
        height = height_of(state, lowest_bit(cards))
        squares += height * height
        cards &= cards - 1
    total = _sum_of_heights(state, state.wanted)
    return squares - total * total / max(count_bits(state.wanted), 1)


@jitable
def passes_left(state: Record) -> float:
    """Where they are limited. What is left of this one counts as a fraction."""
    return turns_left(state) + stock_size(state) / max(size_of(state, TALON), 1)


@jitable
def _count_in_reach(state: Record, playable: int) -> int:
    first = start_of(state, TALON)
    count = 0
    if stock_is_hidden(state) or state.passes == 1:
        for index in range(max(state.drawn - _NEAR_THE_TOP, 0), state.drawn):
            count += playable >> card_at(state, first + index) & 1
        return count
    reach = unwritten(HAND).cards
    for drawn in reach[: list_reach(state, True, reach)]:
        count += playable >> card_at(state, first + drawn - 1) & 1
    return count


@jitable
def _weigh_talon(state: Record, survey: Record, weights: Array) -> float:
    playable = survey.accepted | state.wanted
    low = over_own_suit = fitting = without_host = 0
    beneath = 0  # a set of cards
    for index in range(start_of(state, TALON), first_unknown_in_talon(state)):
        card = card_at(state, index)
        low += KING - height_of(state, card)
        over_own_suit += beneath & lower_of_suit(state, card) != 0
        fitting += playable >> card & 1
        without_host += survey.face_up & hosts_of(state, card) == 0
        beneath |= bit(card)
    return (
        weights[Detail.LOW_IN_TALON] * low
        + weights[Detail.TALON_OVER_OWN_SUIT] * over_own_suit
        + weights[Detail.TALON_FITTING] * fitting
        + weights[Detail.IN_REACH] * _count_in_reach(state, playable)
        + weights[Detail.TALON_WITHOUT_HOST] * without_host
    )


@jitable
def weigh_details(state: Record, move: int, survey: Record, weights: Array) -> float:
    """`survey` is that of all piles."""
    counts = survey.counts
    lone_cards = 0
    for pile in range(state.n_piles):
        lone_cards += size_of(state, pile) == 1
    at_hand = reserve_tops(state)
    for cell in range(state.n_cells):
        at_hand |= bit(state.cell[cell])
    return (
        weights[Detail.PILES_FACE_DOWN] * counts[Count.PILES_FACE_DOWN]
        + weights[Detail.SUIT_RUNS] * counts[Count.SUIT_RUNS]
        + weights[Detail.OVER_LOWER] * counts[Count.OVER_LOWER]
        + weights[Detail.OVER_HOST] * counts[Count.OVER_HOST]
        + weights[Detail.BURDEN] * counts[Count.BURDEN]
        + weights[Detail.TIDY_PILES] * counts[Count.TIDY_PILES]
        + weights[Detail.FIRST_GAP] * (counts[Count.GAPS] > 0)
        + weights[Detail.LONE_CARDS] * lone_cards
        + weights[Detail.ACCEPTED] * count_bits(survey.accepted & state.pending)
        + weights[Detail.TOP_HEIGHTS] * _sum_of_heights(state, survey.tops)
        + weights[Detail.UNEVEN] * _unevenness(state)
        + weights[Detail.DEALING] * int(is_deal(state, move))
        + weights[Detail.COVERED_IN_RESERVE] * covered_in_reserve(state)
        + weights[Detail.CAN_GO_UP] * count_bits(survey.tops & state.wanted)
        + weights[Detail.AT_HAND_FITTING] * count_bits(at_hand & (survey.accepted | state.wanted))
        + weights[Detail.PASSES_LEFT] * (passes_left(state) if state.passes > 1 else 0.0)
        + (_weigh_talon(state, survey, weights) if state.stock == STOCK_TO_WASTE else 0.0)
    )
