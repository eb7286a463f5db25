"""Steps that are rows of a menu: of one family, or of either of two."""

from collections.abc import Callable
from functools import cache

from solitaire_envs.core.game import Encoding
from solitaire_envs.jit.compiling import Array, Record, driver, jitable, subroutine
from solitaire_envs.jit.machine import copy_of, copy_record, scratch
from solitaire_envs.jit.moves import is_empty, move_set_type, write_mask
from solitaire_envs.menu.columns import COLUMNS, LIMIT, ROWS
from solitaire_envs.menu.families import MENUS
from solitaire_envs.menu.rows import Menu
from solitaire_envs.runtime.families import ShownSteps, of_either
from solitaire_envs.runtime.steps import Steps


@cache
def menu_steps(families: tuple[str, ...]) -> ShownSteps:
    if len(families) > 1:
        return of_either(*(menu_steps((family,)) for family in families))
    menu = MENUS[families[0]]
    return ShownSteps(_rows_of(menu), Encoding(menu.show, (ROWS + 1, COLUMNS), low=-LIMIT, high=LIMIT))


@jitable
def _write_mask(moves: Array, mask: Array) -> None:
    write_mask(moves, mask, ROWS)


def _rows_of(menu: Menu) -> Steps:
    deal_table = menu.rules.dealer
    play_move = menu.rules.play
    count_cleared = menu.rules.cleared
    table_is_won = menu.rules.is_won
    shuffle_table = menu.rules.shuffle_hidden
    open_menu = menu.open_episode
    play_row = menu.play
    list_rows = menu.list_rows

    @subroutine
    def cut_short(state: Record, before: Record, moves: int) -> None:
        """Leave the table as it was after so many of the step's single moves."""
        copy_record(state.table, before)
        for action in state.line.actions[:moves]:
            play_move(state.table, action)

    @jitable
    def deal(state: Record, number: int) -> None:
        deal_table(state.table, number)

    @jitable
    def open_episode(state: Record, most_moves: int) -> int:
        before = copy_of(state.table)
        moves = open_menu(state)
        if moves > most_moves:
            cut_short(state, before, most_moves)
        return moves

    @jitable
    def play(state: Record, action: int, most_moves: int) -> int:
        before = copy_of(state.table)
        moves = play_row(state, action)
        if moves > most_moves:
            cut_short(state, before, most_moves)
        return moves

    @jitable
    def list_actions(state: Record, out: Array, mask_repeats: bool, history: Array) -> bool:
        """A batch that does not mask repeats has histories of no length."""
        out[0] = (1 << list_rows(state, history)) - 1
        return out[0] != 0

    @jitable
    def cleared(state: Record) -> int:
        return count_cleared(state.table)

    @jitable
    def is_won(state: Record) -> bool:
        return table_is_won(state.table)

    @jitable
    def shuffle_hidden(state: Record, rng: Record) -> None:
        shuffle_table(state.table, rng)

    return Steps(
        state=menu.state,
        most_actions=ROWS,
        are_listed=True,
        deal=deal,
        open_episode=open_episode,
        play=play,
        list_actions=list_actions,
        write_mask=_write_mask,
        cleared=cleared,
        progress=menu.progress,
        is_won=is_won,
        shuffle_hidden=shuffle_hidden,
    )


@cache
def row_speller(menu: Menu) -> Callable[[Array, Array], None]:
    """(states, lines): write the single moves of each row of `states[0]`, up to the first that turns up a card."""
    forget_unknown = menu.forget_unknown
    play_row = menu.play
    play_move = menu.rules.play
    reveals = menu.rules.reveals
    assert reveals is not None

    def spell_rows(states: Array, lines: Array) -> None:
        forget_unknown(states[0].table)
        for row in range(len(lines)):
            trial = copy_of(states[0])
            play_row(trial, row)
            line = lines[row]
            copy_record(line, trial.line)
            table = copy_of(states[0].table)
            for made in range(line.length):
                if reveals(table, line.actions[made]):
                    line.length = made + 1
                    break
                play_move(table, line.actions[made])

    return driver(spell_rows)


@cache
def move_finder(menu: Menu) -> Callable[[Array, Array], None]:
    """(tables, found): whether the rules allow any move on each table."""
    legal_moves = menu.rules.legal_moves
    move_set = move_set_type(menu.rules.n_actions)

    def find_any_move(tables: Array, found: Array) -> None:
        for i in range(len(tables)):
            moves = scratch(move_set).moves
            legal_moves(tables[i], moves)
            found[i] = not is_empty(moves)

    return driver(find_any_move)
