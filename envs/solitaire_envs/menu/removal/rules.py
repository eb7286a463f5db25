"""The menu of a removal game. Each legal move has a row, but for one onto a heap that is like an earlier one."""

from solitaire_envs.games.removal import knowledge, rules
from solitaire_envs.games.removal.game import RULES
from solitaire_envs.games.removal.moves import MOST_ACTIONS, deal_action, heap_of
from solitaire_envs.games.removal.outlook import LAYERS, find_layers, find_partners_in_the_way
from solitaire_envs.games.removal.survey import SURVEY, survey_again, survey_table
from solitaire_envs.jit.compiling import Array, Record, jitable, subroutine
from solitaire_envs.jit.machine import add_items, clear, copy_of, scratch, subtract_items, unwritten
from solitaire_envs.jit.moves import NO_MOVE, move_set_type, next_move, words_for
from solitaire_envs.menu.columns import FACTS, ROWS
from solitaire_envs.menu.removal.columns import ROW_UNITS, TABLE_UNITS, Fact, Tally
from solitaire_envs.menu.removal.compound import LINE, deal_is_offered, note_and_play, play_on
from solitaire_envs.menu.removal.facts import note_facts, note_rules
from solitaire_envs.menu.removal.tallies import TALLIES_TYPE, count_tallies
from solitaire_envs.menu.rows import Menu, menu_state, row_dropper, show_in_units

STATE = menu_state(RULES.state, LINE, layers=LAYERS)
_MOVE_SET = move_set_type(MOST_ACTIONS)
_NEVER_LEFT_OUT = 1000


@jitable
def _promise(counts: Array) -> int:
    """Decides which rows are left out of a full menu."""
    return _NEVER_LEFT_OUT if counts[Fact.DEALS] else -counts[FACTS + Tally.BURDEN]


_drop_least_promising = row_dropper(_promise)


@jitable
def _is_offered(table: Record, action: int) -> bool:
    if action == deal_action(table):
        return deal_is_offered(table)
    heap = heap_of(table, action) if table.n_heaps > 1 else 0
    is_first_of_its_kind = True
    for earlier in range(heap):
        is_first_of_its_kind &= rules.taken_by(table, earlier) != rules.taken_by(table, heap)
    return is_first_of_its_kind


@jitable
def _add_row(state: Record, known: Record, survey: Record, tallies: Array, action: int) -> None:
    """Its tallies look past the cards that leave alone, but not past any deals that must follow."""
    after = copy_of(known)
    line = unwritten(LINE)
    line.length = 0
    note_and_play(after, action, line)
    if after.alone:
        play_on(after, line, False)
    survey_after = scratch(SURVEY)
    survey_again(after, survey, survey_after)
    counts = state.row_counts[state.n_rows]
    note_facts(known, survey, state.layers, action, line.length, counts[:FACTS])
    count_tallies(after, survey_after, state.layers, counts[FACTS:])
    subtract_items(counts[FACTS:], tallies)
    state.rows[state.n_rows] = action
    state.n_rows += 1
    state.competing += 1
    if state.n_rows > ROWS:
        _drop_least_promising(state)


@subroutine
def list_rows(state: Record, history: Array) -> int:
    """No card ever returns, so no row needs to be checked against the history."""
    known = copy_of(state.table)
    knowledge.forget_unknown(known)
    survey = scratch(SURVEY)
    survey_table(known, survey)
    if known.n_heaps == 0:
        find_partners_in_the_way(known, state.layers)
    tallies = unwritten(TALLIES_TYPE).tallies
    count_tallies(known, survey, state.layers, tallies[:])
    clear(state.table_counts)
    add_items(state.table_counts[FACTS:], tallies)
    note_rules(known, state.table_counts[:FACTS])
    state.n_rows = state.competing = 0
    if rules.is_won(known):
        return 0
    moves = unwritten(_MOVE_SET).moves[: words_for(known.n_actions)]
    clear(moves)
    rules.legal_moves(known, moves)
    action = next_move(moves, NO_MOVE)
    while action != NO_MOVE:
        if _is_offered(known, action):
            _add_row(state, known, survey, tallies, action)
        action = next_move(moves, action)
    return state.n_rows


@jitable
def open_episode(state: Record) -> int:
    find_layers(state.table, state.layers)
    state.line.length = 0
    play_on(state.table, state.line, True)
    return state.line.length


@jitable
def play(state: Record, row: int) -> int:
    state.line.length = 0
    note_and_play(state.table, state.rows[row], state.line)
    play_on(state.table, state.line, True)
    return state.line.length


@jitable
def progress(state: Record) -> int:
    return rules.cleared(state.table)


MENU = Menu(
    rules=RULES,
    state=STATE,
    open_episode=open_episode,
    play=play,
    list_rows=list_rows,
    show=show_in_units(ROW_UNITS, TABLE_UNITS),
    forget_unknown=knowledge.forget_unknown,
    progress=progress,
    full_progress=lambda game: game.to_clear,
)
