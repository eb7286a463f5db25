"""The columns that are no tallies: the facts of a row's move, and the rules in the table's row."""

from solitaire_envs.core.cards import KING, rank_of
from solitaire_envs.games.removal.moves import NO_SOURCE, deal_action, heap_of, sources_of, waste_source
from solitaire_envs.games.removal.rules import free_card
from solitaire_envs.games.removal.survey import frees
from solitaire_envs.games.removal.table import (
    FIRST_HEAP,
    STOCK_REFILLS,
    STOCK_TO_HEAP,
    STOCK_TO_PILES,
    STOCK_TO_WASTE,
    partners_of,
    size_of,
    stock_size,
)
from solitaire_envs.games.waste import turns_left
from solitaire_envs.jit.compiling import Array, Record, jitable, subroutine
from solitaire_envs.jit.counts import sum_over
from solitaire_envs.jit.machine import clear
from solitaire_envs.menu.removal.columns import Fact, Rule


@jitable
def _note_source(table: Record, layers: Record, source: int, facts: Array) -> None:
    facts[Fact.CARDS] += 1
    facts[Fact.FROM_LAYOUT] += source < waste_source(table)
    facts[Fact.FROM_WASTE] += source == waste_source(table)
    facts[Fact.FROM_STOCK] += source > waste_source(table)
    facts[Fact.FREES] += frees(table, source)
    if source < table.n_places:
        facts[Fact.LIES_OVER] += layers.n_under[source]
    elif source < waste_source(table):
        facts[Fact.LIES_OVER] += size_of(table, source - int(table.n_places)) - 1


@jitable
def _in_play(survey: Record, ranks: int) -> int:
    in_talon = sum_over(survey.in_waste, ranks) + sum_over(survey.in_stock, ranks)
    return sum_over(survey.in_layout, ranks) + in_talon + sum_over(survey.unseen, ranks)


@subroutine
def note_facts(table: Record, survey: Record, layers: Record, action: int, single_moves: int, facts: Array) -> None:
    """`table` and `survey` are those before the move."""
    clear(facts)
    facts[Fact.IN_USE] = 1
    facts[Fact.SINGLE_MOVES] = single_moves
    if action == deal_action(table):
        facts[Fact.DEALS] = 1
        facts[Fact.ENDS_PASS] = stock_size(table) == 0
        return
    source, partner = sources_of(table, action)
    _note_source(table, layers, source, facts)
    if partner != NO_SOURCE:
        _note_source(table, layers, partner, facts)
    rank = rank_of(free_card(table, source))
    facts[Fact.CLEARS] = 1
    facts[Fact.TO_EMPTY_HEAP] = table.n_heaps > 0 and size_of(table, FIRST_HEAP + heap_of(table, action)) == 0
    facts[Fact.RANK] = rank
    facts[Fact.IS_KING] = rank == KING
    facts[Fact.RANK_LEFT] = _in_play(survey, 1 << rank)
    facts[Fact.RANK_IN_LAYOUT] = survey.in_layout[rank]
    facts[Fact.RANK_FREE] = survey.free_in_layout[rank]
    facts[Fact.PARTNERS_LEFT] = _in_play(survey, partners_of(table, rank))
    facts[Fact.PARTNERS_IN_LAYOUT] = sum_over(survey.in_layout, partners_of(table, rank))


@jitable
def note_rules(table: Record, rules: Array) -> None:
    clear(rules)
    rules[Rule.TWO_DECKS] = table.decks > 1
    rules[Rule.FAMILY] = -1
    rules[Rule.PILES] = table.n_piles
    rules[Rule.HEAPS] = table.n_heaps
    rules[Rule.PLACES] = table.n_places
    rules[Rule.PAIRS] = table.n_heaps == 0
    rules[Rule.WRAP] = table.wrap
    rules[Rule.COVERED_DOWN] = table.covered_down
    rules[Rule.STOCK_TOP] = table.stock_top
    rules[Rule.LAYOUT_WINS] = table.layout_wins
    rules[Rule.STOCK_TO_HEAP] = table.stock == STOCK_TO_HEAP
    rules[Rule.STOCK_REFILLS] = table.stock == STOCK_REFILLS
    rules[Rule.STOCK_TO_WASTE] = table.stock == STOCK_TO_WASTE
    rules[Rule.STOCK_TO_PILES] = table.stock == STOCK_TO_PILES
    rules[Rule.DRAW_THREE] = table.draw == 3
    rules[Rule.UNLIMITED_PASSES] = table.passes == 0
    rules[Rule.TURNS_LEFT] = turns_left(table) if table.passes else 0
    rules[Rule.OPEN_CARDS] = table.open_cards
