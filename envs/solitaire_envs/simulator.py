"""`Simulator`: a game as pure functions over arrays of states, for users' own planners."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from solitaire_envs.core.deals import DealSpec, parse_deals
from solitaire_envs.core.errors import InputError, brief, one_of
from solitaire_envs.core.game import MENU, Encoding, Rules
from solitaire_envs.core.layout import Position
from solitaire_envs.jit.compiling import Array, records
from solitaire_envs.jit.moves import words_for
from solitaire_envs.jit.sealing import INTACT, Seal
from solitaire_envs.menu.families import MENUS
from solitaire_envs.registry import GameSpec, find_game
from solitaire_envs.runtime import simulation
from solitaire_envs.runtime.checks import ALL_SOUND, as_array, check_observations, packed
from solitaire_envs.runtime.kernels import Kernels, kernels_for
from solitaire_envs.runtime.menu_rules import menu_rules
from solitaire_envs.runtime.views import view_of

_SEED_STRIDE = 0x2545F4914F6CDD1D  # between the rows of a batch that is given one seed


class Simulator:
    """One game under one set of rule options. docs/simulator.md has examples, and the traps.

    A state is one element of an array of `dtype`. A call takes an array of states of any shape, or one state, and its
    results have that shape too. No call changes its arguments. With `encoding="menu"`, an action is a row of the menu.
    """

    def __new__(cls, game: GameSpec, encoding: str = "features", **options: Any) -> "Simulator":
        return super().__new__(_MenuSimulator if encoding == MENU else cls)

    def __init__(self, game: GameSpec, encoding: str = "features", **options: Any) -> None:
        self._game = game = find_game(game)
        self._options = game.resolve(options)
        if encoding != MENU:
            one_of("encoding of a simulator", encoding, [*game.encodings, MENU])
        self._view = view_of(game, self._options, encoding)
        rules, self._blank = self._rules_and_blank()
        self._seal = Seal(rules.state, f"{game.description or game.env_id} {self._options}")
        self._loops = simulation.loops(rules)
        self.dtype, self.n_actions = self._seal.sealed, self._view.n_actions

    def _rules_and_blank(self) -> tuple[Rules, Array]:
        return self._game.rules, self._view.blank()

    def __repr__(self) -> str:
        encoding = "" if self._view.encoding_name == "features" else f", encoding={self._view.encoding_name!r}"
        options = "".join(f", {name}={value}" for name, value in self._options.items())
        return f"Simulator({self._game.name!r}{encoding}{options})"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Simulator, **self._options), (self._game, self._view.encoding_name)

    def deal(self, deals: DealSpec) -> Array:
        """The first state of each deal, shape (n,). Takes numbers, or a spec such as "test:100"."""
        numbers = parse_deals(deals)
        out = self._allocate(len(numbers))
        self._loops.deal(self._blank, numbers, out)
        return self._seal.close(out)

    def from_positions(self, positions: Sequence[Position]) -> Array:
        """The state of each position, shape (n,)."""
        if isinstance(positions, Mapping | str) or not hasattr(positions, "__len__"):
            raise InputError(f"Expected a list of positions, not {brief(positions)}.")
        states = records(len(positions), self._view.steps.state)
        for row, position in enumerate(positions):
            states[row] = self._view.state_of(position)[0]
        return self._begun(states)

    def positions(self, states: Array) -> list[Position]:
        """Each state as plain JSON data, hidden cards included, in one flat list."""
        return [self._view.position_of(each.state) for each in self._open(states)[0]]

    def sample(self, observations: Array, seeds: Array | Sequence[int] | int) -> Array:
        """States that fit `cards` observations, or other states, with the unknown cards placed uniformly at random.

        Give a seed for each observation, or many for one observation, or one number for a whole batch.
        """
        if getattr(observations, "dtype", None) is None or not observations.dtype.names:
            return self._sample_cards(as_array("observations", observations), seeds)
        opened, shape = self._open(observations)
        return self._shuffled(np.ascontiguousarray(opened["state"]), shape, seeds)

    def _sample_cards(self, observations: Array, seeds: Any) -> Array:
        leading = max(observations.ndim - len(self._game.encodings["cards"].shape), 0)
        shape, each = observations.shape[:leading], observations.shape[leading:]
        restored = check_observations(self._game, self._options, observations.reshape(np.prod(shape, dtype=int), *each))
        return self._shuffled(restored, shape, seeds)

    def _shuffled(self, known: Array, shape: tuple[int, ...], seeds: Any) -> Array:
        seeds = as_array("seeds", seeds, "iu").astype(np.int64)
        if seeds.ndim == 0:
            seeds = (seeds + _SEED_STRIDE * np.arange(len(known))).reshape(shape)
        if seeds.shape != shape and len(known) != 1:
            raise InputError(f"Observations in the shape {shape} need seeds in that shape, not {seeds.shape}.")
        out = self._allocate(seeds.size)
        self._loops.sample(known, seeds.ravel(), out)
        return self._close(out, seeds.shape)

    def legal(self, states: Array) -> Array:
        """Bool, shape (..., n_actions). All False once a game is over."""
        opened, shape = self._open(states)
        masks = np.empty((len(opened), self.n_actions), np.int8)
        self._loops.legal(opened, masks)
        return masks.view(np.bool_).reshape(*shape, self.n_actions)

    def step(self, states: Array, actions: Array | Sequence[int] | int) -> Array:
        """The states after these actions, which broadcast against them. An illegal action raises InputError."""
        states, actions = self._as_states(states), as_array("actions", actions, "iu")
        if states.shape != actions.shape:
            try:
                states, actions = map(np.array, np.broadcast_arrays(states, actions))
            except ValueError:
                raise InputError(f"{states.shape} states do not match {actions.shape} actions.") from None
        flat, out, actions = packed(states).reshape(-1), np.empty(states.size, self.dtype), actions.ravel()
        views, out_views = ((each.view(self._seal.opened), each["_private"]) for each in (flat, out))
        row = self._loops.step(*views, self._seal.weights, packed(actions, np.int64), *out_views)
        if row != ALL_SOUND:
            self._open(flat)  # a state that we did not make is the greater fault
            raise self._illegal(flat[row], actions[row], row)
        return out.reshape(states.shape)[()]

    def children(self, states: Array) -> tuple[Array, Array, Array]:
        """The result of every legal move of every state; its parent's flat index; and its action. In that order."""
        opened, _ = self._open(states)
        moves = np.empty((len(opened), words_for(self.n_actions)), np.int64)
        count = self._loops.find_moves(opened, moves)
        out, parents, actions = self._allocate(count), np.empty(count, np.int64), np.empty(count, np.int64)
        self._loops.children(opened, moves, out, parents, actions)
        return self._seal.close(out), parents, actions

    def observe(self, states: Array, encoding: str | None = None) -> Array:
        """What an env with this encoding would show. By default, it is the simulator's."""
        name = self._view.encoding_name if encoding is None else encoding
        if name == MENU:
            raise InputError(f"To observe menus, make the simulator with encoding={MENU!r}.")
        return self._observed(states, self._game.encodings[one_of("encoding", name, self._game.encodings)])

    def _observed(self, states: Array, encoding: Encoding) -> Array:
        opened, shape = self._open(states)
        observations = np.empty((len(opened), *encoding.shape), encoding.dtype)
        simulation.observer(encoding.write)(opened, observations)
        return observations.reshape(*shape, *encoding.shape)

    def status(self, states: Array) -> tuple[Array, Array, Array]:
        """Whether each game is over, whether it is won, and its number of cards cleared (int64)."""
        opened, shape = self._open(states)
        over, won, cleared = (np.empty(len(opened), dtype) for dtype in (np.bool_, np.bool_, np.int64))
        self._loops.status(opened, over, won, cleared)
        return over.reshape(shape)[()], won.reshape(shape)[()], cleared.reshape(shape)[()]

    def progress(self, states: Array) -> Array:
        """What `reward="progress"` pays the change in, besides 1 for a win. It rises by 1 from a deal to its win."""
        opened, shape = self._open(states)
        counts = np.empty(len(opened), np.int64)
        simulation.counter(self._view.steps.progress)(opened, counts)
        return (counts / self._view.full_progress).reshape(shape)[()]

    def key(self, states: Array) -> Array:
        """An int64 hash that tells the positions of one deal apart."""
        opened, shape = self._open(states)
        keys = np.empty(len(opened), np.int64)
        self._loops.keys(opened, keys)
        return keys.reshape(shape)[()]

    def action_name(self, action: int) -> str:
        """An action in the notation, such as "t0>x"."""
        return self._game.action_name(action)

    def parse_action(self, name: str) -> int:
        """The action that a name such as "deal" stands for."""
        return self._game.parse_action(name)

    def menu(self, state: Array) -> list[list[str]]:
        """With `encoding="menu"`: for each row of one state, its single moves up to the first card that turns up."""
        raise InputError(f"A menu needs a simulator with encoding={MENU!r}.")

    @cached_property
    def kernels(self) -> Kernels:
        """These calls for one state, to use inside a `numba.njit` function."""
        return kernels_for(self._game, self._blank, self._seal)

    def _begun(self, states: Array) -> Array:
        """Sealed states, from those with which the view's env would start."""
        out = records(len(states), self._seal.opened)
        out["state"] = states
        return self._seal.close(out)

    def _content_of(self, states: Array) -> Array:
        """What we keep of the states that the view's env is in."""
        return np.ascontiguousarray(states)

    def _as_states(self, given: Any) -> Array:
        try:
            states = np.asarray(given)
        except (TypeError, ValueError) as error:
            raise InputError(f"The states do not form an array: {error}") from error
        if states.dtype != self.dtype:
            raise InputError(f"Expected states made by {self!r}, not an array of {brief(states.dtype)}.")
        return states

    def _open(self, given: Any) -> tuple[Array, tuple[int, ...]]:
        """The states in one row, as the loops take them; and the shape that they came in."""
        states = self._as_states(given)
        flat = packed(states).reshape(-1)
        if (row := self._seal.first_broken(flat)) != INTACT:
            raise InputError(
                f"State {row} was not made by {self!r}. It comes from another game, other options or another "
                "release, or it was never filled in."
            )
        return flat.view(self._seal.opened), states.shape

    def _allocate(self, count: int) -> Array:
        return np.empty(count, self._seal.opened)

    def _close(self, out: Array, shape: tuple[int, ...]) -> Array:
        return self._seal.close(out).reshape(shape)[()]

    def _illegal(self, state: Array, action: int, row: int) -> InputError:
        name, content = self.action_name(action), self._open(state)[0][0].state
        reason = "Its game is over." if self.status(state)[0] else self._game.why_illegal(content, int(action))
        return InputError(f"The action {action} ({name}) is illegal in state {row}. {reason}")


class _MenuSimulator(Simulator):
    """Its states hold a table and its rows. For the game's own encodings it asks a simulator of single moves."""

    def _rules_and_blank(self) -> tuple[Rules, Array]:
        self._menu = menu_rules(MENUS[str(self._game.family)])
        self._single = Simulator(self._game, **self._options)
        return self._menu.rules, self._content_of(self._view.blank())

    def observe(self, states: Array, encoding: str | None = None) -> Array:
        if encoding in (None, MENU):
            return self._observed(states, replace(self._view.encoding, write=self._menu.show))
        opened, shape = self._open(states)
        if self._game.description:
            single = self._single._begun(opened["state"]["table"])
        else:
            single = self._single.from_positions(self.positions(states))
        return self._single.observe(single.reshape(shape), encoding)

    def _sample_cards(self, observations: Array, seeds: Any) -> Array:
        """The hidden cards are placed first, since the moves before the first row may turn some up."""
        single = self._single.sample(observations, seeds)
        opened, shape = self._single._open(single)
        if self._game.description:
            return self._begun({"table": opened["state"]}).reshape(shape)[()]
        return self.from_positions(self._single.positions(single)).reshape(shape)[()]

    def menu(self, state: Array) -> list[list[str]]:
        opened, shape = self._open(state)
        if len(opened) != 1:
            raise InputError(f"menu takes one state, not an array of shape {shape}.")
        whole = self._view.blank()
        whole["table"], whole["n_rows"] = opened["state"]["table"], opened["state"]["n_rows"]
        whole["rows"][:, : self.n_actions] = opened["state"]["rows"]
        return [list(map(self._game.action_name, moves)) for moves in self._view.rows(whole[0])]

    def action_name(self, action: int) -> str:
        raise InputError("What a row does depends on the state: menu(state) has the moves of each.")

    def parse_action(self, name: str) -> int:
        raise InputError("Which row makes a move depends on the state: menu(state) has the moves of each.")

    @cached_property
    def kernels(self) -> Kernels:
        raise InputError("The kernels make single moves, so a simulator of the menu has none.")

    def _begun(self, states: Any) -> Array:
        out = records(len(states["table"]), self._seal.opened)
        out["state"]["table"] = states["table"]
        self._menu.begin_all(out)
        return self._seal.close(out)

    def _content_of(self, states: Array) -> Array:
        content = records(len(states), self._menu.rules.state)
        content["table"], content["n_rows"] = states["table"], states["n_rows"]
        is_in_use = np.arange(self._view.n_actions) < states["n_rows"][:, None]
        content["rows"] = states["rows"][:, : self._view.n_actions] * is_in_use
        return content

    def _illegal(self, state: Array, action: int, row: int) -> InputError:
        rows = self.legal(state).sum()
        reason = f"Its rows in use are 0 to {rows - 1}." if rows else "Its game is over."
        return InputError(f"The action {action} is illegal in state {row}. {reason}")


def guesses_at(simulator: Simulator, states: Array) -> Array:
    """The states of a batch in the simulator's encoding as its own, with no trace of where the hidden cards lie."""
    return simulator._shuffled(simulator._content_of(states), (len(states),), np.zeros(len(states), np.int64))
