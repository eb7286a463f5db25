"""A view: one game under its options and in one encoding, as a batch holds it."""

import re
from functools import cached_property, reduce
from operator import getitem
from typing import ClassVar

import numpy as np

from solitaire_envs.core.errors import InputError, one_of
from solitaire_envs.core.game import MENU, RAW, Game
from solitaire_envs.core.layout import Position, Table
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array, Record, records
from solitaire_envs.menu.families import MENUS
from solitaire_envs.raw.rules import rule_values
from solitaire_envs.runtime.families import FIELDS, ShownSteps
from solitaire_envs.runtime.menu_steps import menu_steps, move_finder, row_speller
from solitaire_envs.runtime.raw_steps import FAMILIES, raw_steps
from solitaire_envs.runtime.steps import single_moves

_COUNT = re.compile(r":\d+")
_PLACE = re.compile(r"\w+")


def view_of(game: Game, options: Options, encoding: str, families: tuple[str, ...] = ()) -> "View":
    """`options` are resolved. `families` are those of all the games that share a batch."""
    listed = next((kind for kind in (MenuView, RawView) if encoding == kind.ENCODING), None)
    if listed is None:
        return View(game, options, one_of("encoding", encoding, game.encoding_names))
    if game.family is None:
        raise InputError(
            f"{game.title} has no {listed.TITLE}, because it has no description. Its encodings are: "
            f"{', '.join(game.encoding_names)}."
        )
    return listed(game, options, families or (game.family,))


class View:
    """Translates between a game and the `Steps` that play it. In this one, a step is one of the game's own actions."""

    _families: tuple[str, ...] = ()

    def __init__(self, game: Game, options: Options, encoding: str) -> None:
        self.game = game
        self.options = options
        self.encoding_name = encoding
        self.steps = single_moves(game.rules)
        self.encoding = game.encodings[encoding]
        self.n_actions = game.n_actions
        self.full_progress = game.to_clear

    def __reduce__(self) -> tuple[object, ...]:
        return view_of, (self.game, self.options, self.encoding_name, self._families)

    def blank(self) -> Array:
        """An array of one state that holds the rules and no cards."""
        return self.game.blank(self.options)

    def state_of(self, position: Position) -> Array:
        """An array of one state, from a position that is checked first."""
        return self.game.state_of(position, self.options)

    def position_of(self, state: Record) -> Position:
        return self.game.position_of(self.game_state(state))

    def game_state(self, state: Record) -> Record:
        """A state as the game's own functions take it."""
        return state

    def last_moves(self, episodes: Array) -> Array:
        """The game's actions that the last step or the reset played: those of each episode, one after the other."""
        return episodes["action"][episodes["single_moves"] > 0].astype(np.int64)

    def moves_of(self, state: Record, action: int) -> list[int]:
        """The game's actions that an action makes, up to the first card that turns up. An empty row makes none."""
        return [self.check_action(action)]

    def rows(self, state: Record) -> list[list[int]]:
        """`moves_of` each row in use."""
        raise InputError(f"This env has the encoding {self.encoding_name!r}. A menu needs encoding='menu' or 'raw'.")

    def ran_out_of_rows(self, states: Array, lost: Array) -> Array:
        """For some indices of games that are lost: whether the rules still allow a move, but the menu had none."""
        return np.zeros(len(lost), np.bool_)

    def action_name(self, state: Record, action: int) -> str:
        return " ".join(map(self.game.action_name, self.moves_of(state, action))) or "no row"

    def parse_action(self, state: Record, name: str) -> int:
        return self.game.parse_action(name)

    def check_action(self, action: object) -> int:
        return self.game.check_action(action)


class ListedView(View):
    """A step is a row of a list, and makes some of the game's single moves.

    A game with code of its own is played as its description, whose moves are then named as its own.
    """

    ENCODING: ClassVar[str]
    TITLE: ClassVar[str]

    def __init__(self, game: Game, options: Options, families: tuple[str, ...], shown: ShownSteps) -> None:
        """`shown` plays these `families`."""
        assert game.described is not None and game.family is not None
        self.game = game
        self.options = options
        self.encoding_name = self.ENCODING
        self.steps, self.encoding = shown
        self.n_actions = self.steps.most_actions
        self._played = game if game.description else game.described(options)
        self._families = families
        self._family_index = families.index(game.family)
        self._fields = (FIELDS[self._family_index],) if len(families) > 1 else ()  # from a state to its list

    def blank(self) -> Array:
        return self._with_table(self._played.blank(self.options if self._played is self.game else {}))

    def state_of(self, position: Position) -> Array:
        own = super().state_of(position)
        if self._played is self.game:
            return self._with_table(own)
        states = self.blank()
        theirs = {ours: name for name, ours in self.game.own_names.items()}
        self._played.write(self._table_in(states)[0], _renamed(self.game.read(own[0]), theirs))
        return states

    def game_state(self, state: Record) -> Record:
        table = self._table_in(state)
        if self._played is self.game:
            return table
        own = self.game.blank(self.options)[0]
        zones = [*(zone.key for zone in self._played.zones), *self._played.tallies]
        read = self._played.read(table)
        self.game.write(own, read | _renamed({key: read[key] for key in zones}, self.game.own_names))
        return own

    def moves_of(self, state: Record, action: int) -> list[int]:
        action = self.check_action(action)
        rows = self.rows(state)
        return rows[action] if action < len(rows) else []

    def parse_action(self, state: Record, name: str) -> int:
        wanted = [self.game.parse_action(move) for move in str(name).split()]
        rows = self.rows(state)
        if wanted not in rows:
            raise InputError(f"No row of the {self.TITLE} makes just the moves {name!r}. menu() lists the rows.")
        return rows.index(wanted)

    def check_action(self, action: object) -> int:
        if not isinstance(action, int | np.integer) or not 0 <= action < self.n_actions:
            raise InputError(
                f"Action {action!r} is outside the action space of the {self.TITLE}: "
                f"its rows are 0 to {self.n_actions - 1}."
            )
        return int(action)

    def _list_in(self, states: Record) -> Record:
        return reduce(getitem, self._fields, states)

    def _table_in(self, states: Record) -> Record:
        return self._list_in(states)["table"]

    def _with_table(self, tables: Array) -> Array:
        states = records(len(tables), self.steps.state)
        self._table_in(states)[:] = tables
        if self._fields:
            states["family"] = self._family_index
        return states

    @cached_property
    def _game_actions(self) -> Array:
        """For each action of the game that is played, the game's own; or -1 for one that is never legal."""
        if self._played is self.game:
            return np.arange(self.game.n_actions)
        numbers = {name: action for action, name in enumerate(self.game.actions)}
        return np.array([numbers.get(self._own_name(name), -1) for name in self._played.actions])

    def _own_name(self, move: str) -> str:
        return _PLACE.sub(lambda place: self.game.own_names.get(place[0], place[0]), _COUNT.sub("", move))


class MenuView(ListedView):
    ENCODING = MENU
    TITLE = "menu"

    def __init__(self, game: Game, options: Options, families: tuple[str, ...]) -> None:
        super().__init__(game, options, families, menu_steps(families))
        self._menu = MENUS[families[self._family_index]]
        self.full_progress = self._menu.full_progress(self._played)

    def last_moves(self, episodes: Array) -> Array:
        counts = episodes["single_moves"]
        lines = self._list_in(episodes["state"])["line"]["actions"][:, : counts.max(initial=0)]
        return self._game_actions[lines[np.arange(lines.shape[1]) < counts[:, None]]]

    def rows(self, state: Record) -> list[list[int]]:
        states = np.array([self._list_in(state)], self._menu.state)
        lines = records(states["n_rows"][0], self._menu.state["line"])
        row_speller(self._menu)(states, lines)
        return [self._game_actions[line.actions[: line.length]].tolist() for line in lines]

    def ran_out_of_rows(self, states: Array, lost: Array) -> Array:
        found = super().ran_out_of_rows(states, lost)
        if len(lost):
            move_finder(self._menu)(self._table_in(states)[lost], found)
        return found


class RawView(ListedView):
    ENCODING = RAW
    TITLE = "raw view"

    def __init__(self, game: Game, options: Options, families: tuple[str, ...]) -> None:
        assert game.described is not None
        super().__init__(game, options, FAMILIES, raw_steps())
        self.full_progress = game.to_clear
        self._rule_values = rule_values(game.described(options))

    def last_moves(self, episodes: Array) -> Array:
        return self._game_actions[self._list_in(episodes["state"])["last_action"][episodes["single_moves"] > 0]]

    def rows(self, state: Record) -> list[list[int]]:
        listed = self._list_in(state)
        return self._game_actions[listed["actions"][: listed["n_moves"]], None].tolist()

    def _with_table(self, tables: Array) -> Array:
        states = super()._with_table(tables)
        self._list_in(states)["rule_values"] = self._rule_values
        return states


def _renamed(table: Table, names: Options) -> Table:
    return {names.get(key, key): piles for key, piles in table.items()}
