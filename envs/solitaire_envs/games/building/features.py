"""The `features` encoding of described games. docs/descriptions.md lists every value."""

from solitaire_envs.core.cards import ACE, DECK, FIRST_CARD, RANKS, SUITS, rank_of, suit_of
from solitaire_envs.games.building.knowledge import count_unknown, forget_unknown
from solitaire_envs.games.building.rules import TARGETS, find_targets, goes_up, hosts_for
from solitaire_envs.games.building.survey import SURVEY, Count, survey_pile
from solitaire_envs.games.building.table import (
    TALON,
    card_at,
    end_of,
    first_face_up,
    size_of,
    start_of,
    stock_size,
    top_card,
    waste_top,
)
from solitaire_envs.games.unknown import COUNTS
from solitaire_envs.games.waste import STALEMATE, turns_left
from solitaire_envs.jit.compiling import Array, Record, jitable, subroutine
from solitaire_envs.jit.machine import clear, copy_of, scratch

# Facts about one card: a flag for each rank and each suit, and whether it can move.
SUIT = RANKS
GOES_UP, HAS_HOST, CARD_FACTS = range(SUIT + SUITS, SUIT + SUITS + 3)
# A pile's row: facts about the pile; then about its top card, the base of its top run, and the card under that.
EMPTY, FACE_DOWN, FACE_UP, RUN_LENGTH, BREAKS, TOP = range(6)
BASE = TOP + CARD_FACTS
UNDER = BASE + CARD_FACTS
ROW = UNDER + CARD_FACTS
# After the rows: the waste's top card, five values for each card, and facts about the table.
IN_CELL, IN_TALON, UNSEEN, RAISED, EASE, STOCK_SIZE = range(CARD_FACTS, CARD_FACTS + 6 * DECK, DECK)
WASTE_SIZE, FREE_CELLS, TURNS_LEFT, IDLE_TURNS, TABLE = range(STOCK_SIZE + 1, STOCK_SIZE + 6)
# Then each stack of the reserve has its size and the facts of its top card. Last, a base that is dealt has 13 flags.
RESERVE_ROW = 1 + CARD_FACTS

_MOST_TURNS = 4
_HALF_WAY = 4  # the count that is squashed to a half


@jitable
def _squashed(count: int) -> float:
    return count / (count + _HALF_WAY)


@subroutine
def _show_card(known: Record, targets: Record, out: Array, card: int) -> None:
    if card >= FIRST_CARD:
        out[rank_of(card) - 1] = 1
        out[SUIT + suit_of(card)] = 1
        out[GOES_UP] = goes_up(known, card)
        out[HAS_HOST] = hosts_for(targets, card) != 0


@jitable
def _show_pile(known: Record, targets: Record, pile: int, row: Array, ease: Array) -> None:
    survey = scratch(SURVEY)
    survey_pile(known, pile, survey)
    lowest = first_face_up(known, pile)
    end = end_of(known, pile)
    base = end - survey.top_run
    row[EMPTY] = survey.counts[Count.GAPS]
    row[FACE_DOWN] = _squashed(int(known.face_down[pile]))
    row[FACE_UP] = _squashed(end - lowest)
    row[RUN_LENGTH] = survey.top_run / RANKS
    row[BREAKS] = _squashed(survey.counts[Count.BREAKS])
    if lowest < end:
        _show_card(known, targets, row[TOP:], top_card(known, pile))
        _show_card(known, targets, row[BASE:], card_at(known, base))
    if base > start_of(known, pile):
        _show_card(known, targets, row[UNDER:], card_at(known, base - 1))
    _show_ease(known, pile, ease)


@jitable
def _show_ease(known: Record, stack: int, ease: Array) -> None:
    """A card's ease falls with the number of cards on it."""
    end = end_of(known, stack)
    for index in range(start_of(known, stack), end):
        place = card_at(known, index) - FIRST_CARD
        if place >= 0:
            ease[place] = max(ease[place], 1 / (end - index))


@jitable
def _show_table(known: Record, targets: Record, out: Array) -> None:
    """Each count of twins is a share of all of them."""
    _show_card(known, targets, out, waste_top(known))
    unseen = scratch(COUNTS).twins
    count_unknown(known, unseen)
    share = 1 / known.foundations[SUITS - 1]
    for place in range(DECK):
        out[UNSEEN + place] = unseen[FIRST_CARD + place] * share
        out[RAISED + place] = known.raised[FIRST_CARD + place] * share
    for index in range(start_of(known, TALON), end_of(known, TALON)):
        if card_at(known, index) >= FIRST_CARD:
            out[IN_TALON + card_at(known, index) - FIRST_CARD] += share
    free_cells = 0
    for card in known.cell[: known.n_cells]:
        if card:
            out[IN_CELL + card - FIRST_CARD] += share
        else:
            free_cells += 1
    out[STOCK_SIZE] = stock_size(known) / known.n_cards
    out[WASTE_SIZE] = known.drawn / known.n_cards
    out[FREE_CELLS] = _squashed(free_cells)
    out[TURNS_LEFT] = min(turns_left(known), _MOST_TURNS) / _MOST_TURNS
    out[IDLE_TURNS] = known.idle_turns / STALEMATE


@subroutine
def show_features(state: Record, out: Array) -> None:
    known = copy_of(state)
    forget_unknown(known)
    targets = scratch(TARGETS)
    find_targets(known, targets)
    clear(out)
    table = out[int(known.n_piles) * ROW :]
    for pile in range(known.n_piles):
        _show_pile(known, targets, pile, out[pile * ROW :], table[EASE:])
    _show_table(known, targets, table)
    rest = table[TABLE:]
    for stack in range(known.n_piles, known.n_stacks):
        rest[0] = _squashed(size_of(known, stack))
        _show_card(known, targets, rest[1:], top_card(known, stack))
        _show_ease(known, stack, table[EASE:])
        rest = rest[RESERVE_ROW:]
    if known.deals_base:
        rest[known.base_rank - ACE] = 1
