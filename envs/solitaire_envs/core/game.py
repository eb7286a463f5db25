"""`Game`: all that the engine, the agents and the pictures know about a game."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from solitaire_envs.core.cards import FACE_DOWN, FULL_DECK
from solitaire_envs.core.errors import InputError, flag, one_of
from solitaire_envs.core.layout import Position, Table, Zone, to_position, to_table
from solitaire_envs.core.options import Choices, Options
from solitaire_envs.core.shuffles import shuffle_of
from solitaire_envs.jit.compiling import Array, Record, jitable, record_type, records
from solitaire_envs.jit.machine import scratch

MENU = "menu"
"""The encoding in which a described game's actions are rows of a menu."""
RAW = "raw"
"""The one in which they are its legal single moves, beside its cards and its rules."""
SHARED_ENCODINGS = (MENU, RAW)
"""Their spaces are the same in every game that has a description, and mean the same."""

_TITLE_WORDS = {word.title(): word for word in ("and", "by", "in", "o", "of", "the", "II", "III", "IV")}
_MOVE = re.compile(r"(?P<source>[^>+:]+)(?::(?P<count>\d+))?[>+](?P<target>[^>+]+)")


@jitable
def _nothing_hidden(state: Record, rng: Record) -> None:
    pass


@dataclass(frozen=True, eq=False)
class Rules:
    """A game's `jitable` functions over one state record. Games that differ in options share them.

    Attributes:
        state: The record of one position. It has a field for each option, which no function changes.
        actions: Each action's name. One that moves a card is "source>target", with the places' names.
        to_clear: How many cards a win clears.
        deal: (state, deck). Lay out the shuffled deck, over whatever the state held.
        legal_moves: (state, moves). Add each legal action to an empty set, with `allow`.
        play: (state, action). Make a legal move, and any automatic play.
        cleared: (state). How many cards are cleared.
        is_won: (state).
        key: (state). A 64-bit hash that tells the positions of one deal apart. It ignores hidden cards.
        restore: (state, observation). Rebuild a state from the `cards` encoding, hidden cards in a fixed order.
        shuffle_hidden: (state, rng). Reorder the hidden cards, drawing with `random_below(rng, n)`.
        key_after: (state, action). The key that a legal move leads to, if that is quicker than making the move.
        one_way: Actions that can never lead back to an earlier position. `mask_repeats` skips them.
        repeat_key: (state). What `mask_repeats` compares, if that is less than `key` tells apart. Not with `key_after`.
        reveals: (state, action). Whether a legal move turns up an unknown card. Planning over hidden cards needs it.
        is_possible: (state, observation). Whether `cards` values, all within their bounds, fit any position under
            these options. Without it, each observation that a user passes in is tried in plain Python, far more slowly.
        deck: The cards that the game is played with, in any order, each as often as it occurs.
        shuffle: (number, deck). Write the cards of a numbered deal, in dealing order. By default `deck` is shuffled
            as docs/envs.md describes.
        allows: (state, action). Whether `legal_moves` would add this action, if that is quicker than finding them all.

    The games of a family share their compiled code, although their decks and actions differ. Their rules read those
    from the state, and have the following in place of `actions`, `to_clear`, `deal` and `one_way`.

    Attributes:
        most_actions: Of any game of the family.
        count_actions: (state). Those of this game.
        deal_number: (state, number). Lay out a numbered deal.
        is_one_way: (state, action).
    """

    state: np.dtype[Any]
    actions: tuple[str, ...]
    to_clear: int
    deal: Callable[[Record, Array], None]
    legal_moves: Callable[[Record, Array], None]
    play: Callable[[Record, int], None]
    cleared: Callable[[Record], int]
    is_won: Callable[[Record], bool]
    key: Callable[[Record], int]
    restore: Callable[[Record, Array], None]
    shuffle_hidden: Callable[[Record, Record], None] = _nothing_hidden
    key_after: Callable[[Record, int], int] | None = None
    one_way: frozenset[int] = frozenset()
    repeat_key: Callable[[Record], int] | None = None
    reveals: Callable[[Record, int], bool] | None = None
    is_possible: Callable[[Record, Array], bool] | None = None
    deck: tuple[int, ...] = FULL_DECK
    shuffle: Callable[[int, Array], None] | None = None
    allows: Callable[[Record, int], bool] | None = None
    most_actions: int = 0
    count_actions: Callable[[Record], int] | None = None
    deal_number: Callable[[Record, int], None] | None = None
    is_one_way: Callable[[Record, int], bool] | None = None

    @classmethod
    def of_family(cls, **fields: Any) -> "Rules":
        """Without the fields that belong to one game."""
        absent: dict[str, Any] = {"actions": (), "to_clear": 0, "deal": None}
        return cls(**absent | fields)

    @property
    def n_actions(self) -> int:
        """The most actions that any game with these rules has."""
        return self.most_actions or len(self.actions)

    @cached_property
    def dealer(self) -> Callable[[Record, int], None]:
        """(state, number): lay out a numbered deal. It is `jitable`."""
        if self.deal_number:
            return self.deal_number
        shuffle = self.shuffle or shuffle_of(tuple(self.deck))
        lay_out = self.deal
        deck_type = record_type(cards=(np.int8, len(self.deck)))

        @jitable
        def deal(state: Record, number: int) -> None:
            deck = scratch(deck_type).cards
            shuffle(number, deck)
            lay_out(state, deck)

        return deal


class Move(NamedTuple):
    """The places that an action names. `count` is 1 unless the name says more, as "t3:4>t5" does."""

    source: str
    count: int  # type: ignore[assignment]
    target: str


@dataclass(frozen=True, eq=False)
class Encoding:
    """One way to show a state to a policy.

    Attributes:
        write: (state, observation). It is `jitable`, and fills an array whose old content is arbitrary.
        shape: Of one observation.
        dtype: Of its values.
        high: The largest value.
        row_size: If set, the vector starts with a row of this size for each pile of the game's first zone.
        low: The smallest value.
    """

    write: Callable[[Record, Array], None]
    shape: tuple[int, ...]
    dtype: type[np.generic] = np.float32
    high: int = 1
    row_size: int = 0
    low: int = 0

    def space(self) -> gym.spaces.Box:
        """The space of one observation."""
        return gym.spaces.Box(self.low, self.high, self.shape, self.dtype)  # type: ignore[arg-type]


def _no_reason(state: Record, action: int) -> str:
    return "The rules do not allow it."


def _no_remarks(state: Record) -> list[str]:
    return []


@dataclass(frozen=True, eq=False)
class Game:
    """A solitaire game. `register` makes it an env, and known to every command.

    Attributes:
        name: Such as "aces_up".
        env_id: Such as "AcesUp-v0".
        rules: Its compiled functions.
        encodings: At least `features` and `cards`.
        zones: Its groups of piles, the tableau first.
        read: (state). The cards of each zone.
        write: (state, table). The inverse of `read`, into a blank state. Raises InputError for an impossible table.
        options: The rule options that users may set, with their defaults.
        fixed: State fields that set this game apart from others with the same `rules`.
        why_illegal: (state, action). A sentence for the player who tried an illegal move.
        max_steps: The step cap, under the default options.
        default_deals: What `evaluate` plays unless it is told otherwise.
        choices: The values of each option that is not a flag.
        open_option: The flag, if the game has it, that shows the hidden cards and changes nothing else.
        known: (state). `read`, with FACE_DOWN for each card that the player does not know. By default, a stock's.
        tallies: Keys of a position that hold numbers, not cards. A table holds them as given; `write` checks them.
        remarks: (state). Sentences for what `cards` holds and the table does not show, such as the passes left.
        explain: (options). The goal, the rules in force and what each form of move means, in words, for `TextPlay`.
        parse_board: (text, options). Read a position in the notation that the game's own players exchange.
        described: (options). The described game that plays as it does, if there is one. SHARED_ENCODINGS rest on it.
        own_names: Its names for those zones and places of that game which it calls otherwise.
    """

    name: str
    env_id: str
    rules: Rules
    encodings: Mapping[str, Encoding]
    zones: tuple[Zone, ...]
    read: Callable[[Record], Table]
    write: Callable[[Record, Table], None]
    options: Options = field(default_factory=dict)
    fixed: Mapping[str, Any] = field(default_factory=dict)
    why_illegal: Callable[[Record, int], str] = _no_reason
    max_steps: int = 200
    default_deals: str = "test:10000"
    choices: Mapping[str, Choices] = field(default_factory=dict)
    open_option: str = "open_stock"
    known: Callable[[Record], Table] | None = None
    tallies: tuple[str, ...] = ()
    remarks: Callable[[Record], list[str]] = _no_remarks
    explain: Callable[[Options], str] | None = None
    parse_board: Callable[[str, Options], Position] | None = None
    described: Callable[[Options], "Game"] | None = None
    own_names: Mapping[str, str] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """The name as people write it."""
        spelled = self.env_id.rpartition("-v")[0]  # keeps the capitals of a name such as FreeCell
        if spelled.lower() == self.name:
            return spelled
        first, *others = self.name.title().split("_")
        return " ".join([first, *(_TITLE_WORDS.get(word, word) for word in others)])

    @property
    def family(self) -> str | None:
        """The family of its description: "building" or "removal". None if it has no description."""
        return self.described(self.options).family if self.described else None

    @property
    def description(self) -> dict[str, Any] | None:
        """The description that the game was made from; None if it has code of its own."""
        return None

    @property
    def actions(self) -> tuple[str, ...]:
        """Each action's name."""
        return self.rules.actions

    @property
    def n_actions(self) -> int:
        """The size of the action space."""
        return len(self.actions)

    @property
    def to_clear(self) -> int:
        """How many cards a win clears."""
        return self.rules.to_clear

    @property
    def deck(self) -> tuple[int, ...]:
        """The cards that it is played with."""
        return self.rules.deck

    @property
    def encoding_names(self) -> list[str]:
        """What an env's `encoding` may be."""
        return [*self.encodings, *SHARED_ENCODINGS] if self.described else list(self.encodings)

    def resolve(self, options: Options) -> dict[str, Any]:
        """Check rule options, and fill in the defaults."""
        for name in options:
            one_of(f"option of {self.title}", name, self.options)
        return {
            name: (self.choices[name].check if name in self.choices else flag)(name, options.get(name, default))
            for name, default in self.options.items()
        }

    def step_cap(self, options: Options) -> int:
        """The default cap on single moves. Unlimited passes through a stock may need more than `max_steps`."""
        return self.max_steps

    def hides_cards(self, options: Options) -> bool:
        """Whether the player does not know where some cards lie."""
        can_hide = self.known is not None or any(zone.kind == "stock" for zone in self.zones)
        return can_hide and not options.get(self.open_option)

    def known_table(self, state: Record, options: Options) -> Table:
        """The table as a player with perfect memory knows it. Every picture and text starts from this."""
        if self.known:
            return self.known(state)
        closed = [zone.key for zone in self.zones if zone.kind == "stock" and self.hides_cards(options)]
        table = self.read(state)
        return table | {key: [[FACE_DOWN] * len(pile) for pile in table[key]] for key in closed}

    def zones_under(self, options: Options) -> tuple[Zone, ...]:
        """The zones, each with the places that it has under these options."""
        options = self.resolve(options)
        return tuple(
            replace(zone, places=zone.places[: options[zone.sized_by]]) if zone.sized_by else zone
            for zone in self.zones
        )

    def blank(self, options: Options) -> Array:
        """An array of one state that holds its options and no cards."""
        states = records(1, self.rules.state)
        for name, value in {**self.fixed, **self.resolve(options)}.items():
            states[name] = value or 0
        return states

    def state_of(self, position: Position, options: Options) -> Array:
        """An array of one state, from a position that is checked first."""
        states = self.blank(options)
        self.write(states[0], to_table(self.zones_under(options), self.tallies, self.deck, position))
        return states

    def position_of(self, state: Record) -> Position:
        """A state as plain JSON data, hidden cards included."""
        return to_position(self.zones, self.tallies, self.read(state))

    def check_action(self, action: Any) -> int:
        """Return `action` as an int if it lies in the action space."""
        if isinstance(action, np.ndarray) and action.ndim == 0:
            action = action[()]
        if not isinstance(action, int | np.integer) or not 0 <= action < self.n_actions:
            raise InputError(
                f"Action {action!r} is outside the action space of {self.title}: "
                f"the whole numbers from 0 to {self.n_actions - 1}."
            )
        return int(action)

    def action_name(self, action: int) -> str:
        """An action in the notation, such as "t0>x"."""
        return self.actions[self.check_action(action)]

    def move(self, action: int) -> Move | None:
        """None for an action that names no places, such as `deal`."""
        named = _MOVE.fullmatch(self.action_name(action))
        return Move(named["source"], int(named["count"] or 1), named["target"]) if named else None

    def action_places(self, action: int) -> list[str]:
        """The places that a move names: two, or none for a move such as `deal`."""
        move = self.move(action)
        return [move.source, move.target] if move else []

    def parse_action(self, name: str) -> int:
        """The action that a name stands for, in any letter case."""
        action = self._actions_by_name.get("".join(str(name).lower().split()).replace(":1>", ">"))
        if action is None:
            examples = ", ".join(self.actions[i] for i in (1, self.n_actions // 2, -1))
            raise InputError(f"{name!r} is not a move of {self.title}. Moves look like: {examples}.")
        return action

    @cached_property
    def _actions_by_name(self) -> dict[str, int]:
        return {name.lower(): action for action, name in enumerate(self.actions)}
