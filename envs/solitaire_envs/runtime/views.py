"""A view: one game under its options, as a batch holds it. A plain view steps by single moves, a menu by rows."""

import re
from functools import cached_property

import numpy as np

from solitaire_envs.core.errors import InputError, one_of
from solitaire_envs.core.game import MENU, Game
from solitaire_envs.core.layout import Position
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array, Record, records
from solitaire_envs.menu.building import rules as menu
from solitaire_envs.menu.building.compound import TRAIL
from solitaire_envs.menu.columns import ROWS
from solitaire_envs.runtime import dynamics


def view_of(game: Game, options: Options, encoding: str) -> "View":
    """`options` are resolved."""
    if encoding == MENU and MENU not in game.encoding_names:
        raise InputError(
            f"{game.title} has no menu, because it is not a building game. Its encodings are: "
            f"{', '.join(game.encoding_names)}."
        )
    kind = MenuView if one_of("encoding", encoding, game.encoding_names) == MENU else View
    return kind(game, options, encoding)


class View:
    def __init__(self, game: Game, options: Options, encoding: str) -> None:
        self.game = game
        self.options = options
        self.encoding_name = encoding
        self.dynamics = dynamics.single_moves(game.rules)
        self.encoding = game.encodings[encoding]
        self.n_actions = game.n_actions
        self.full_progress = game.to_clear

    def __reduce__(self) -> tuple[object, ...]:
        return view_of, (self.game, self.options, self.encoding_name)

    def blank(self) -> Array:
        """An array of one state that holds the rules and no cards."""
        return self.game.blank(self.options)

    def state_of(self, position: Position) -> Array:
        """An array of one state, from a position that is checked first."""
        return self.game.state_of(position, self.options)

    def position_of(self, state: Record) -> Position:
        return self.game.position_of(state)

    def game_state(self, state: Record) -> Record:
        """A state as the game's own functions take it."""
        return state

    def action_name(self, state: Record, action: int) -> str:
        return self.game.action_name(action)

    def parse_action(self, state: Record, name: str) -> int:
        return self.game.parse_action(name)

    def check_action(self, action: object) -> int:
        return self.game.check_action(action)


class MenuView(View):
    """Klondike and FreeCell are played as a description of each, whose moves are then named as theirs."""

    def __init__(self, game: Game, options: Options, encoding: str) -> None:
        assert game.described is not None
        self.game = game
        self.options = options
        self.encoding_name = encoding
        self.dynamics = dynamics.MENU
        self.encoding = menu.ENCODING
        self.n_actions = ROWS
        self._described = game.described(options)
        self.full_progress = game.to_clear + sum(self._described.fixed["dealt_face_down"])

    def blank(self) -> Array:
        return _with_menu(self._described.blank({}))

    def state_of(self, position: Position) -> Array:
        super().state_of(position)  # the game's own checks and messages
        keys = [*(zone.key for zone in self._described.zones), *self._described.tallies]
        return _with_menu(self._described.state_of({key: position[key] for key in keys}, {}))

    def position_of(self, state: Record) -> Position:
        return self.game.position_of(self.game_state(state))

    def game_state(self, state: Record) -> Record:
        if self.game.description:
            return state.table
        states = self.game.blank(self.options)
        self.game.write(states[0], self._described.read(state.table))
        return states[0]

    @cached_property
    def game_actions(self) -> Array:
        """For each action of the description, the game's own; or -1 for one that is never legal."""
        if self.game.description:
            return np.arange(self.game.n_actions)
        numbers = {name: action for action, name in enumerate(self.game.actions)}
        return np.array([numbers.get(re.sub(r":\d+", "", name), -1) for name in self._described.actions])

    def rows(self, state: Record) -> list[list[int]]:
        """For each row in use, the game's actions up to the first card that turns up."""
        trails = records(state.n_rows, TRAIL)
        menu.spell_rows(np.array([state], menu.STATE), trails)
        return [self.game_actions[trail.actions[: trail.length]].tolist() for trail in trails]

    def action_name(self, state: Record, action: int) -> str:
        rows = self.rows(state)
        return " ".join(map(self.game.action_name, rows[action])) if self.check_action(action) < len(rows) else "no row"

    def parse_action(self, state: Record, name: str) -> int:
        wanted = [self.game.parse_action(move) for move in str(name).split()]
        rows = self.rows(state)
        if wanted not in rows:
            raise InputError(f"No row of the menu makes just the moves {name!r}. menu() lists the rows.")
        return rows.index(wanted)

    def check_action(self, action: object) -> int:
        if not isinstance(action, int | np.integer) or not 0 <= action < ROWS:
            raise InputError(
                f"Action {action!r} is outside the action space of the menu: its rows are 0 to {ROWS - 1}."
            )
        return int(action)


def _with_menu(tables: Array) -> Array:
    states = records(len(tables), menu.STATE)
    states["table"] = tables
    return states
