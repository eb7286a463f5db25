"""The `features` encoding of removal games. docs/removal.md lists every value."""

from solitaire_envs.core.cards import ACE, DECK, KING, NO_CARD, RANKS, SUITS, rank_of
from solitaire_envs.games.removal.knowledge import forget_unknown
from solitaire_envs.games.removal.moves import waste_source
from solitaire_envs.games.removal.rules import free_card
from solitaire_envs.games.removal.survey import SURVEY, can_leave, frees, survey_table
from solitaire_envs.games.removal.table import (
    FIRST_HEAP,
    card_at,
    card_in,
    end_of,
    size_of,
    stock_size,
    stock_start,
    top_card,
)
from solitaire_envs.games.waste import STALEMATE, turns_left
from solitaire_envs.jit.compiling import Array, Record, jitable, subroutine
from solitaire_envs.jit.machine import clear, copy_of, scratch

# A source's row: a flag for each rank of its card, and of the card under that in a stack; then these.
UNDER = RANKS
HAS_CARD, IS_FREE, CAN_LEAVE, FREES, DEPTH, ROW = range(2 * RANKS, 2 * RANKS + 6)
# After the rows: a flag for each rank on top of each heap. Then four shares of each rank, and facts about the table.
IN_LAYOUT, FREE_IN_LAYOUT, IN_TALON, UNSEEN, STOCK_SIZE = range(0, 5 * RANKS, RANKS)
WASTE_SIZE, TURNS_LEFT, IDLE_TURNS, TABLE = range(STOCK_SIZE + 1, STOCK_SIZE + 5)

_MOST_TURNS = 4


@jitable
def _squashed(count: int) -> float:
    return count / (count + 4)


@jitable
def _show_rank(out: Array, card: int) -> None:
    if rank_of(card):
        out[rank_of(card) - 1] = 1


@jitable
def _contents(known: Record, source: int) -> tuple[int, int, int]:
    """A source's card, free or not; the card that would take its place; and its blockers, or its stack's size."""
    if source < known.n_places:
        return card_in(known, source), NO_CARD, int(known.blockers[source])
    if source < waste_source(known):
        pile = source - int(known.n_places)
        top, step, size = end_of(known, pile) - 1, -1, size_of(known, pile)
    elif source == waste_source(known):
        top, step, size = stock_start(known) - 1, -1, int(known.drawn)
    else:
        top, step, size = stock_start(known), 1, stock_size(known)
    return card_at(known, top) * (size > 0), card_at(known, top + step) * (size > 1), size


@jitable
def _show_source(known: Record, survey: Record, source: int, row: Array) -> None:
    card, under, depth = _contents(known, source)
    if card == NO_CARD:
        return
    _show_rank(row, card)
    _show_rank(row[UNDER:], under)
    row[HAS_CARD] = 1
    row[DEPTH] = _squashed(depth)
    if free_card(known, source) != NO_CARD:
        row[IS_FREE] = 1
        row[CAN_LEAVE] = can_leave(survey, rank_of(card))
        row[FREES] = _squashed(frees(known, source))


@jitable
def _show_table(known: Record, survey: Record, out: Array) -> None:
    share = 1 / (SUITS * int(known.decks))
    for rank in range(ACE, KING + 1):
        out[IN_LAYOUT + rank - ACE] = survey.in_layout[rank] * share
        out[FREE_IN_LAYOUT + rank - ACE] = survey.free_in_layout[rank] * share
        out[IN_TALON + rank - ACE] = (survey.in_waste[rank] + survey.in_stock[rank]) * share
        out[UNSEEN + rank - ACE] = survey.unseen[rank] * share
    out[STOCK_SIZE] = stock_size(known) / (DECK * int(known.decks))
    out[WASTE_SIZE] = known.drawn / (DECK * int(known.decks))
    out[TURNS_LEFT] = min(turns_left(known), _MOST_TURNS) / _MOST_TURNS
    out[IDLE_TURNS] = known.idle_turns / STALEMATE


@subroutine
def show_features(state: Record, out: Array) -> None:
    known = copy_of(state)
    forget_unknown(known)
    survey = scratch(SURVEY)
    survey_table(known, survey)
    clear(out)
    for source in range(known.n_sources):
        _show_source(known, survey, source, out[source * ROW :])
    heaps = out[int(known.n_sources) * ROW :]
    for heap in range(known.n_heaps):
        _show_rank(heaps[heap * RANKS :], top_card(known, FIRST_HEAP + heap))
    _show_table(known, survey, heaps[int(known.n_heaps) * RANKS :])
