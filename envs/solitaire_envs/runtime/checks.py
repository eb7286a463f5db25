"""The way from users' `cards` observations into compiled code, which checks no index and trusts its states."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game, Rules
from solitaire_envs.core.layout import to_table
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array, Record, driver, jitable, record_type
from solitaire_envs.jit.machine import copy_record, scratch, unwritten
from solitaire_envs.jit.moves import move_set_type
from solitaire_envs.runtime.steps import single_moves

ALL_SOUND = -1  # what a driver returns instead of the first row at fault


def as_array(what: str, given: Any, kinds: str = "biuf") -> Array:
    """`given` as an array of one of these NumPy kinds."""
    try:
        array = np.asarray(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} do not form an array: {error}") from error
    if array.dtype.kind not in kinds and array.size:
        raise InputError(f"The {what} must be {'' if 'f' in kinds else 'whole '}numbers, not {array.dtype}.")
    return array if array.size else np.empty(array.shape, np.int64)


def packed(array: Array, dtype: Any = None) -> Array:
    """The array in the one form that drivers are compiled for: contiguous, aligned and writable."""
    return array if array.flags.carray and dtype in (None, array.dtype) else np.array(array, dtype, order="C")


def check_observations(game: Game, options: Options, observations: Any) -> Array:
    """The state that each `cards` observation shows, with hidden cards in a fixed order."""
    shape, observations = game.encodings["cards"].shape, as_array("observations", observations)
    if observations.shape[1:] != shape:
        raise InputError(
            f"Expected observations of {game.title} with encoding='cards', each of shape {shape}, "
            f"not an array of shape {observations.shape}."
        )
    return _restore(game, options, _within_bounds(game, observations), np.arange(len(observations)))


def check_view(
    game: Game, options: Options, observations: Any, masks: Any, rows: int | None = None
) -> tuple[Array, Array]:
    """The states and bool masks of a batch that a policy is shown: `check_arrays`, then `check_rows` on all."""
    observations, masks = check_arrays(game, observations, masks, rows)
    return check_rows(game, options, observations, masks, np.arange(len(masks))), masks


def check_arrays(game: Game, observations: Any, masks: Any, rows: int | None = None) -> tuple[Array, Array]:
    """`cards` observations and bool masks, in the shapes, types and bounds that compiled code relies on."""
    observations, masks = as_array("observations", observations), as_array("masks", masks)
    rows = len(np.atleast_2d(masks)) if rows is None else rows
    wanted = (rows, *game.encodings["cards"].shape), (rows, game.n_actions)
    if (observations.shape, masks.shape) != wanted:
        raise InputError(
            f"This policy plays {game.title} with encoding='cards'. It needs observations and masks of "
            f"shapes {wanted[0]} and {wanted[1]}, not {observations.shape} and {masks.shape}."
        )
    return _within_bounds(game, observations), packed(masks, np.bool_)


def check_rows(game: Game, options: Options, observations: Array, masks: Array, rows: Array) -> Array:
    """The states of some rows of what `check_arrays` returned.

    A mask may leave legal moves out, as `mask_repeats` does. It may allow an illegal one only in the way that a
    finished game's does: action 0 alone.
    """
    states = _restore(game, options, observations, rows)
    if (row := _mask_checker(game.rules)(states, masks.view(np.uint8), rows)) != ALL_SOUND:
        raise InputError(
            f"Mask {row} allows a move that is illegal for its observation, in {game.title} with the options "
            f"{game.resolve(options)}. Pass the env's own mask, and load the policy with the env's options."
        )
    return states


def _within_bounds(game: Game, given: Array) -> Array:
    cards = game.encodings["cards"]
    if not given.size or (given.min() >= 0 and given.max() <= cards.high):
        observations = packed(given, cards.dtype)
        if given.dtype.kind != "f" or (observations == given).all():
            return observations
    raise InputError(f"The `cards` observations of {game.title} hold only whole numbers from 0 to {cards.high}.")


def _restore(game: Game, options: Options, observations: Array, rows: Array) -> Array:
    states, rule = np.empty(len(rows), game.rules.state), tuple(options.items())
    on_trial = () if game.rules.is_possible else rows
    row = next((row for row in on_trial if not _passes_trial(game, rule, observations[row].tobytes())), ALL_SOUND)
    if row == ALL_SOUND:
        row = _restorer(game.rules)(game.blank(options), observations, rows, states)
    if row != ALL_SOUND:
        raise InputError(
            f"Observation {row} is impossible in {game.title} with the options {game.resolve(options)}. It must come "
            "from an env with these options and encoding='cards'; observation_space.sample() is not a position."
        )
    return states


@jitable
def _passed_its_trial(state: Record, observation: Array) -> bool:
    return True


@cache
def _restorer(rules: Rules) -> Callable[..., int]:
    is_possible, restore = rules.is_possible or _passed_its_trial, rules.restore

    def restore_all(blank: Array, observations: Array, rows: Array, states: Array) -> int:
        for i, row in enumerate(rows):
            copy_record(states[i], blank[0])
            if not is_possible(states[i], observations[row]):
                return row
            restore(states[i], observations[row])
        return ALL_SOUND

    return driver(restore_all)


@cache
def _mask_checker(rules: Rules) -> Callable[..., int]:
    legal_moves = rules.legal_moves
    write_mask = single_moves(rules).write_mask
    move_set = move_set_type(rules.n_actions)
    flags = record_type(legal=(np.uint8, rules.n_actions))

    def check_masks(states: Array, masks: Array, rows: Array) -> int:
        for i, row in enumerate(rows):
            mask = masks[row]
            moves = scratch(move_set).moves
            legal = unwritten(flags).legal[: len(mask)]
            legal_moves(states[i], moves)
            write_mask(moves, legal)
            others = stray = 0
            for action in range(1, len(mask)):
                others |= mask[action]
                stray |= mask[action] & ~legal[action]
            if stray or (others and mask[0] > legal[0]):
                return row
        return ALL_SOUND

    return driver(check_masks)


@lru_cache(maxsize=1 << 14)
def _passes_trial(game: Game, rule: tuple[tuple[str, Any], ...], content: bytes) -> bool:
    """For a game with no `is_possible`: restore in plain Python, where a bad index raises, and look at the result."""
    cards, options = game.encodings["cards"], dict(rule)
    observation, state = np.frombuffer(content, cards.dtype).reshape(cards.shape), game.blank(options)[0]
    shown = np.empty_like(observation)
    try:
        game.rules.restore(state, observation)
        cards.write(state, shown)
        to_table(game.zones_under(options), game.tallies, game.deck, game.position_of(state))
    except (LookupError, ArithmeticError, ValueError):
        return False
    return bool((shown == observation).all())
