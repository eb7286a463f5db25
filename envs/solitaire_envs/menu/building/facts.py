"""The columns that are no tallies: the facts of a row's move, and the rules in the table's row."""

from solitaire_envs.core.cards import DECK, KING, NO_CARD, SUITS, bit, rank_of
from solitaire_envs.games.building.candidates import deals_freely
from solitaire_envs.games.building.compound import drawn_in, move_in
from solitaire_envs.games.building.moves import CELL, DEAL, FOUNDATION, WASTE, count_of, source_of, target_of
from solitaire_envs.games.building.ranks import (
    MOVE_CARD_OR_PILE,
    MOVE_RUN,
    accepted_by,
    accepts,
    by_height,
    continues_suit,
    height_of,
    lower_of_suit,
)
from solitaire_envs.games.building.rules import card_from, goes_up
from solitaire_envs.games.building.table import (
    EMPTY_TAKES_ANY,
    EMPTY_TAKES_KING,
    STOCK_TO_PILES,
    STOCK_TO_WASTE,
    TALON,
    card_at,
    end_of,
    first_face_up,
    size_of,
    start_of,
    top_card,
)
from solitaire_envs.games.waste import turns_left
from solitaire_envs.jit.compiling import Array, Record, jitable, subroutine
from solitaire_envs.jit.machine import clear, count_bits, highest_bit
from solitaire_envs.menu.building.columns import Fact, Rule, Tally


@jitable
def _note_source(table: Record, row: int, facts: Array) -> int:
    """Returns the card that moves."""
    source = source_of(row)
    facts[Fact.FROM_CELL] = table.n_piles <= source < WASTE  # or from the reserve
    facts[Fact.FROM_WASTE] = source == WASTE
    facts[Fact.FROM_FOUNDATION] = source >= FOUNDATION
    if source == WASTE:
        facts[Fact.CARDS_BEHIND] = size_of(table, TALON) - drawn_in(row)
        return card_at(table, start_of(table, TALON) + drawn_in(row) - 1)
    if source >= table.n_piles:
        return card_from(table, source)
    base = end_of(table, source) - count_of(row)
    staying = base - first_face_up(table, source)
    under = card_at(table, base - 1) if staying else NO_CARD
    facts[Fact.SOURCE_FACE_DOWN] = table.face_down[source]
    facts[Fact.SOURCE_FACE_UP] = staying
    facts[Fact.UNCOVERED_RANK] = height_of(table, under)
    facts[Fact.SPLITS_RUN] = accepts(table, under, card_at(table, base))
    return card_at(table, base)


@jitable
def _note_target(table: Record, surveys: Record, waiting: int, target: int, card: int, facts: Array) -> None:
    facts[Fact.TO_FOUNDATION] = target == FOUNDATION
    facts[Fact.TO_CELL] = target == CELL
    if target < CELL:
        host = top_card(table, target)
        facts[Fact.TO_GAP] = host == NO_CARD
        facts[Fact.JOINS_SUIT] = continues_suit(host, card)
        facts[Fact.COVERS_WANTED] = goes_up(table, host)
        facts[Fact.TARGET_FACE_DOWN] = table.face_down[target]
        facts[Fact.TARGET_BREAKS] = surveys.piles[target].counts[Tally.BREAKS]
        facts[Fact.OTHERS_WAITING] = count_bits(accepted_by(table, host) & waiting & ~bit(card))


@subroutine
def note_facts(table: Record, surveys: Record, waiting: int, row: int, single_moves: int, facts: Array) -> None:
    """`table`, `surveys` and the set of `waiting` cards are those before the move."""
    clear(facts)
    facts[Fact.IN_USE] = 1
    facts[Fact.SINGLE_MOVES] = single_moves
    if move_in(row) == DEAL:
        facts[Fact.DEALS] = 1
        return
    card = _note_source(table, row, facts)
    _note_target(table, surveys, waiting, target_of(row), card, facts)
    facts[Fact.RANK] = height_of(table, card)
    facts[Fact.IS_KING] = rank_of(card) == KING
    facts[Fact.CARDS] = count_of(row)
    facts[Fact.STILL_NEEDED] = count_bits(accepted_by(table, card) & table.pending)
    wanted_below = by_height(table, table.wanted & (lower_of_suit(table, card) | bit(card)))
    facts[Fact.RANKS_TO_WAIT] = height_of(table, card) - rank_of(highest_bit(wanted_below)) if wanted_below else 0


@jitable
def note_rules(table: Record, rules: Array) -> None:
    clear(rules)
    rules[Rule.TWO_DECKS] = table.n_cards > DECK
    for suit in range(SUITS):
        rules[Rule.SUITS] += table.foundations[suit] > 0
    rules[Rule.PILES] = table.n_piles
    rules[Rule.CELLS] = table.n_cells
    rules[Rule.BUILD + table.build] = 1
    rules[Rule.MOVE + (MOVE_RUN if table.move == MOVE_CARD_OR_PILE else table.move)] = 1
    rules[Rule.GAP_TAKES_ANY] = table.empty == EMPTY_TAKES_ANY
    rules[Rule.GAP_TAKES_KING] = table.empty == EMPTY_TAKES_KING
    rules[Rule.STOCK_TO_WASTE] = table.stock == STOCK_TO_WASTE
    rules[Rule.STOCK_TO_PILES] = table.stock == STOCK_TO_PILES
    rules[Rule.DRAW_THREE] = table.draw == 3
    rules[Rule.UNLIMITED_PASSES] = deals_freely(table)
    rules[Rule.TURNS_LEFT] = 0 if deals_freely(table) else turns_left(table)
    rules[Rule.FILL_GAPS] = table.fill_gaps
    rules[Rule.WHOLE_RUNS] = table.by_runs
    rules[Rule.TAKE_BACK] = table.take_back
    rules[Rule.OPEN_CARDS] = table.open_cards
