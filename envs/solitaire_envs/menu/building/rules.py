"""The menu as a game of its own: its state is a table and a list of rows, and action `i` plays row `i`."""

import numpy as np

from solitaire_envs.core.cards import DECK, bit
from solitaire_envs.core.game import Game
from solitaire_envs.games.building import knowledge, rules
from solitaire_envs.games.building import table as described
from solitaire_envs.games.building.candidates import CANDIDATES, deals_freely, list_candidates, placeable_cards
from solitaire_envs.games.building.compound import LINE, make_compound, send_safe_cards_up, start_line, step
from solitaire_envs.games.building.game import RULES
from solitaire_envs.games.building.moves import ALL_PILES, DEAL, EVERYWHERE
from solitaire_envs.games.building.ranks import ACES
from solitaire_envs.games.building.table import stock_goes_to_piles, stock_is_hidden
from solitaire_envs.games.unknown import UNKNOWN
from solitaire_envs.jit.chance import mix
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, subroutine
from solitaire_envs.jit.machine import (
    CACHE_LINE,
    add_items,
    clear,
    copy_of,
    copy_record,
    prefetch,
    scratch,
    subtract_items,
    unwritten,
)
from solitaire_envs.jit.seen import add_to_history, expect_to_add, in_history, is_among
from solitaire_envs.menu.building.columns import ROW_UNITS, TABLE_UNITS, Fact, Tally
from solitaire_envs.menu.building.facts import note_facts, note_rules
from solitaire_envs.menu.building.surveys import SURVEYS, forget_surveys, survey_again
from solitaire_envs.menu.building.tallies import TALLIES_TYPE, count_tallies
from solitaire_envs.menu.columns import FACTS, ROWS
from solitaire_envs.menu.rows import Menu, menu_state, row_dropper, show_in_units

STATE = menu_state(RULES.state, LINE, surveys=SURVEYS, key_parts=knowledge.KEY_PARTS, key=np.int64)
"""The surveys and the key last from step to step. `list_rows` renews them for the places that the line has changed."""
_KEYS = record_type(keys=(np.int64, ROWS + 1))

_USUAL_ROWS_BYTES = 6 * STATE["table_counts"].itemsize
_KEPT_BYTES = SURVEYS.itemsize + knowledge.KEY_PARTS.itemsize
_NEVER_LEFT_OUT = 1000


@jitable
def _promise(counts: Array) -> int:
    """Decides which rows are left out of a full menu."""
    change = counts[FACTS:]
    gains = 2 * (change[Tally.CLEARED] + change[Tally.GAPS] + change[Tally.FREE_CELLS]) + change[Tally.GROUPS_CAN_MOVE]
    burdens = 4 * change[Tally.FACE_DOWN] + 2 * change[Tally.BREAKS] + change[Tally.OFF_SUIT]
    return _NEVER_LEFT_OUT if counts[Fact.DEALS] else gains - burdens


_drop_least_promising = row_dropper(_promise)


@jitable
def _unseen_cards(table: Record, known: Record) -> int:
    """The set of cards among the unknown ones, which is the same however they lie."""
    cards = 0
    for index in range(described.MOST_CARDS if table.n_cards > DECK else DECK):
        cards |= int(known.cards[index] == UNKNOWN) << (int(table.cards[index]) & 63)
    return cards


@jitable
def _piles_with_moves(table: Record, surveys: Record, tallies: Array) -> int:
    """The set of piles that may have one. Ruling out the others at a glance saves looking at their cards."""
    if tallies[Tally.FREE_CELLS]:
        return ALL_PILES
    accepted = piles = 0
    for pile in range(table.n_piles):
        accepted |= surveys.accepted[pile]
    placeable = placeable_cards(table, accepted, tallies[Tally.GAPS] > 0)
    if table.by_runs:
        placeable |= ACES  # each may end a whole run
    for pile in range(table.n_piles):
        piles |= bit(pile) * (surveys.face_up[pile] & placeable != 0)
    return piles


@jitable
def _play_row(table: Record, row: int, line: Record) -> bool:
    """Make a row's compound move, and send safe cards up. False if it cannot be finished."""
    start_line(line, False)
    if not make_compound(table, row, line):
        return False
    send_safe_cards_up(table, line)
    return True


@jitable
def _change_of_key(table: Record, line: Record, parts: Record) -> int:
    return knowledge.change_of_key(table, line.changed, stock_goes_to_piles(table), parts)


@subroutine
def list_rows(state: Record, history: Array) -> int:
    """Try each candidate on what the player knows. With a `history`, leave out those that lead back into it."""
    for offset in range(0, _USUAL_ROWS_BYTES, CACHE_LINE):  # a batch's rows do not fit the processor's cache
        prefetch(state.row_counts, offset)
    known = copy_of(state.table)
    knowledge.forget_unknown(known)
    state.key += _change_of_key(known, state.line, state.key_parts)
    if len(history):
        expect_to_add(history, mix(state.key))
    unseen = _unseen_cards(state.table, known)
    survey_again(known, state.line, state.surveys)
    tallies = unwritten(TALLIES_TYPE).tallies
    waiting = count_tallies(known, state.surveys, unseen, tallies[:])
    clear(state.table_counts)
    add_items(state.table_counts[FACTS:], tallies)
    note_rules(known, state.table_counts[:FACTS])
    state.n_rows = state.competing = 0
    if rules.is_won(known):
        return 0

    candidates = unwritten(CANDIDATES)
    list_candidates(known, _piles_with_moves(known, state.surveys, tallies), waiting, False, candidates)
    if len(history):
        add_to_history(history, mix(state.key))
    keys = unwritten(_KEYS).keys
    line = unwritten(LINE)
    for index in range(candidates.count):
        row = candidates.moves[index]
        after = copy_of(known)
        if not _play_row(after, row, line):
            continue
        key = mix(state.key + _change_of_key(after, line, copy_of(state.key_parts)))
        if is_among(keys[: state.n_rows], key) or (len(history) and in_history(history, key)):
            continue
        surveys = copy_of(state.surveys)
        survey_again(after, line, surveys)
        counts = state.row_counts[state.n_rows]
        note_facts(known, state.surveys, waiting, row, line.length, counts[:FACTS])
        count_tallies(after, surveys, unseen, counts[FACTS:])
        subtract_items(counts[FACTS:], tallies)
        keys[state.n_rows] = key
        state.rows[state.n_rows] = row
        state.n_rows += 1
        state.competing += 1
        if state.n_rows > ROWS:
            dropped = _drop_least_promising(state)
            for later in range(dropped, state.n_rows):
                keys[later] = keys[later + 1]
    return state.n_rows


@jitable
def open_episode(state: Record) -> int:
    """Where passes are unlimited, seeing the whole stock costs nothing. Returns the number of single moves made."""
    start_line(state.line, False)
    while deals_freely(state.table) and stock_is_hidden(state.table):
        step(state.table, DEAL, state.line)
    forget_surveys(state.surveys)
    copy_record(state.key_parts, scratch(knowledge.KEY_PARTS))
    state.key = 0
    state.line.changed = EVERYWHERE
    return state.line.length


@jitable
def play(state: Record, action: int) -> int:
    """Returns the number of single moves made."""
    for offset in range(0, _KEPT_BYTES, CACHE_LINE):  # a batch's surveys do not fit the processor's cache
        prefetch(state.surveys.piles, offset)
    _play_row(state.table, state.rows[action], state.line)
    return state.line.length


@jitable
def progress(state: Record) -> int:
    """Rises by one for each card that is cleared, turned up, or uncovered in the reserve."""
    return rules.cleared(state.table) - knowledge.cards_to_uncover(state.table)


def _full_progress(game: Game) -> int:
    reserve = game.fixed["dealt"][game.fixed["n_piles"] : game.fixed["n_stacks"]]
    return game.to_clear + sum(game.fixed["dealt_face_down"]) + sum(reserve) - len(reserve)


MENU = Menu(
    rules=RULES,
    state=STATE,
    open_episode=open_episode,
    play=play,
    list_rows=list_rows,
    show=show_in_units(ROW_UNITS, TABLE_UNITS),
    forget_unknown=knowledge.forget_unknown,
    progress=progress,
    full_progress=_full_progress,
)
