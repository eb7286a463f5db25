"""The menu as a game of its own: its state is a table and a list of rows, and action `i` plays row `i`."""

import numpy as np

from solitaire_envs.core.cards import DECK, bit
from solitaire_envs.core.game import Encoding
from solitaire_envs.games.building import knowledge, rules
from solitaire_envs.games.building import table as described
from solitaire_envs.games.building.table import TALON, UNKNOWN
from solitaire_envs.jit.compiling import Array, Record, driver, jitable, record_type, subroutine
from solitaire_envs.jit.machine import (
    CACHE_LINE,
    add_items,
    clear,
    copy_of,
    copy_record,
    prefetch,
    subtract_items,
    unwritten,
)
from solitaire_envs.jit.seen import add_to_history, expect_to_add, in_history, is_among
from solitaire_envs.menu.building.candidates import CANDIDATES, list_candidates
from solitaire_envs.menu.building.compound import TRAIL, look_through_stock, play_row
from solitaire_envs.menu.building.facts import note_facts, note_rules
from solitaire_envs.menu.building.survey import SURVEY, lively_piles, position_key, survey_again
from solitaire_envs.menu.building.tallies import TALLIES_TYPE, count_tallies
from solitaire_envs.menu.columns import COLUMNS, FACTS, LIMIT, ROW_UNITS, ROWS, TABLE_UNITS, Fact, Tally

STATE = record_type(
    table=described.STATE,
    line=TRAIL,  # the single moves of the last step
    n_rows=np.int64,
    competing=np.int64,  # the rows that there would be, were there no limit
    rows=(np.int32, ROWS + 1),  # and one more, for a row that competes for a place
    table_counts=(np.int16, COLUMNS),
    row_counts=(np.int16, (ROWS + 1, COLUMNS)),
)
_KEYS = record_type(keys=(np.int64, ROWS + 1))

_USUAL_ROWS_BYTES = 6 * 2 * COLUMNS
_EVERYWHERE = bit(TALON + 1) - 1
_ROW_SCALES = 1 / ROW_UNITS
_TABLE_SCALES = 1 / TABLE_UNITS


@jitable
def _promise(counts: Array) -> int:
    """Decides which rows are left out of a full menu."""
    change = counts[FACTS:]
    gains = 2 * (change[Tally.CLEARED] + change[Tally.GAPS] + change[Tally.FREE_CELLS]) + change[Tally.GROUPS_CAN_MOVE]
    burdens = 4 * change[Tally.FACE_DOWN] + 2 * change[Tally.BREAKS] + change[Tally.OFF_SUIT]
    return 1000 if counts[Fact.DEALS] else gains - burdens


@subroutine
def _drop_least_promising(state: Record, keys: Array) -> None:
    worst = 0
    for row in range(state.n_rows):
        if _promise(state.row_counts[row]) <= _promise(state.row_counts[worst]):
            worst = row
    state.n_rows -= 1
    for row in range(worst, state.n_rows):
        keys[row] = keys[row + 1]
        state.rows[row] = state.rows[row + 1]
        for column in range(COLUMNS):
            state.row_counts[row, column] = state.row_counts[row + 1, column]


@jitable
def _unseen_cards(table: Record, known: Record) -> int:
    """The set of cards among the unknown ones, which is the same however they lie."""
    cards = 0
    for index in range(described.MOST_CARDS if table.n_cards > DECK else DECK):
        cards |= int(known.cards[index] == UNKNOWN) << (int(table.cards[index]) & 63)
    return cards


@subroutine
def list_rows(state: Record, history: Array) -> int:
    """Try each candidate on what the player knows. With a `history`, leave out those that lead back into it."""
    for offset in range(0, _USUAL_ROWS_BYTES, CACHE_LINE):  # a batch's rows do not fit the processor's cache
        prefetch(state.row_counts, offset)
    known = copy_of(state.table)
    knowledge.forget_unknown(known)
    unseen = _unseen_cards(state.table, known)
    survey = unwritten(SURVEY)
    survey.changed = 0
    survey_again(known, survey, _EVERYWHERE)
    here = position_key(known, survey)
    if len(history):
        expect_to_add(history, here)
    tallies = unwritten(TALLIES_TYPE).tallies
    count_tallies(known, survey, unseen, tallies[:])
    clear(state.table_counts)
    add_items(state.table_counts[FACTS:], tallies)
    note_rules(known, state.table_counts[:FACTS])
    state.n_rows = state.competing = 0
    if rules.is_won(known):
        return 0

    candidates = unwritten(CANDIDATES)
    waiting = survey.waiting
    list_candidates(known, waiting, lively_piles(known, survey), candidates)
    if len(history):
        add_to_history(history, here)
    keys = unwritten(_KEYS).keys
    trail = unwritten(TRAIL)
    for index in range(candidates.count):
        row = candidates.rows[index]
        after = copy_of(known)
        if not play_row(after, row, trail):
            continue
        survey.changed = trail.touched
        survey_again(after, survey, trail.touched)
        key = position_key(after, survey)
        if is_among(keys[: state.n_rows], key) or (len(history) and in_history(history, key)):
            continue
        counts = state.row_counts[state.n_rows]
        note_facts(known, survey, waiting, row, trail.length, counts[:FACTS])
        count_tallies(after, survey, unseen, counts[FACTS:])
        subtract_items(counts[FACTS:], tallies)
        keys[state.n_rows] = key
        state.rows[state.n_rows] = row
        state.n_rows += 1
        state.competing += 1
        if state.n_rows > ROWS:
            _drop_least_promising(state, keys)
    return state.n_rows


@jitable
def _show_counts(counts: Array, scales: Array, out: Array) -> None:
    limit = np.int16(LIMIT)
    for column in range(COLUMNS):
        out[column] = min(max(counts[column] * scales[column], np.float32(-limit)), np.float32(limit))


@jitable
def show_menu(state: Record, out: Array) -> None:
    for row in range(state.n_rows):
        _show_counts(state.row_counts[row], _ROW_SCALES, out[row])
    clear(out[state.n_rows : ROWS])
    _show_counts(state.table_counts, _TABLE_SCALES, out[ROWS])


ENCODING = Encoding(show_menu, (ROWS + 1, COLUMNS), low=-LIMIT, high=LIMIT)


@jitable
def deal_number(state: Record, number: int) -> None:
    rules.deal_number(state.table, number)


@jitable
def open_episode(state: Record) -> int:
    """Returns the number of single moves made."""
    look_through_stock(state.table, state.line)
    return state.line.length


@jitable
def play(state: Record, action: int) -> int:
    """Returns the number of single moves made."""
    play_row(state.table, state.rows[action], state.line)
    return state.line.length


@jitable
def progress(state: Record) -> int:
    """Rises by one for each card that is cleared or turned up."""
    return rules.cleared(state.table) - knowledge.count_face_down(state.table)


@driver
def spell_rows(states: Array, trails: Array) -> None:
    """Write the single moves of each row of `states[0]`, up to the first that turns up an unknown card."""
    state = states[0]
    known = copy_of(state.table)
    knowledge.forget_unknown(known)
    for row in range(state.n_rows):
        trail = trails[row]
        table = copy_of(known)
        play_row(table, state.rows[row], trail)
        copy_record(table, known)
        for made in range(trail.length):
            if knowledge.reveals(table, trail.actions[made]):
                trail.length = made + 1
                break
            rules.play(table, trail.actions[made])
