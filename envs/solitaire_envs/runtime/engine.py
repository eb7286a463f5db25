"""The compiled life of an episode, for any `Steps`: deal, step, reward, mask and observe."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from solitaire_envs.jit.chance import random_below
from solitaire_envs.jit.compiling import Array, Record, driver, jitable, record_type
from solitaire_envs.jit.machine import CACHE_LINE, clear, copy_record, count_bits, prefetch
from solitaire_envs.jit.moves import is_allowed, move_set_type
from solitaire_envs.runtime.starts import GIVEN_POSITION, LISTING, NEXT_DEAL, next_start
from solitaire_envs.runtime.steps import Steps

TERMINATED, TRUNCATED, WON, ILLEGAL = range(4)  # rows of `flags`
DEAL, CLEARED, MOVES, GAME = range(4)  # rows of `numbers`. Only listed steps have the last two

NO_CAP = 2**62
_LONG_MASK = 1024  # actions
_TABLE_BYTES = 6 * CACHE_LINE  # such an episode starts with its table


@cache  # Numba compares an equal but distinct dtype field by field, at every call
def episode_type(steps: Steps) -> np.dtype[Any]:
    """All that one env stores."""
    return record_type(
        state=steps.state,
        listing=LISTING,
        deal=np.int64,
        stream=np.int64,  # draws games and deals
        cursor=np.int64,  # the next index into its list
        steps=np.int64,  # toward the cap
        game=np.uint32,  # its index among the batch's setups
        cleared=np.int16,
        progress=np.int16,
        single_moves=np.int16,  # of the last step
        action=np.int32,  # the last that was played
        over=np.bool_,
        won=np.bool_,
        terminated=np.bool_,  # unlike `over`, only once a step has reported it
        truncated=np.bool_,
        moves=move_set_type(steps.most_actions)["moves"],
    )


@cache
def setup_type(steps: Steps) -> np.dtype[Any]:
    """What the episodes of one game share."""
    return record_type(
        blank=steps.state,  # holds its rules, and no cards
        max_steps=np.int64,
        progress_reward=np.float64,  # for each unit of progress
        mask_repeats=np.bool_,
        shuffle_deals=np.bool_,
        illegal_ends=np.bool_,
        auto_reset=np.bool_,
        caps_moves=np.bool_,  # the cap counts single moves, and a step stops short where it would pass it
    )


class Drivers(NamedTuple):
    start: Callable[..., None]
    show: Callable[..., None]
    step: Callable[..., tuple[int, int]]
    step_one: Callable[..., tuple[float, bool, bool, bool, int]]


@driver
def all_below(actions: Array, limit: int) -> bool:
    """Whether all lie in `range(limit)`. NumPy's reductions would slow the next step by a third on some processors."""
    signs = 0
    for action in actions:
        signs |= action | (limit - 1 - action)
    return signs >= 0


@driver
def count_round(episodes: Array, actions: Array, out: Array) -> None:
    """Write each action modulo the size of its episode's set, which is never empty."""
    for i in range(len(episodes)):
        size = 0
        for word in episodes[i].moves:
            size += count_bits(word)
        out[i] = actions[i] % size


@jitable
def _finish(episode: Record) -> None:
    episode.over = True
    clear(episode.moves)
    episode.moves[0] = 1  # action 0 alone, because a mask is never empty


@jitable
def _fetch_row(array: Array, i: int) -> None:
    """Have a long row on its way into the processor's cache while the step that fills it is made."""
    for offset in range(0, array.strides[0], CACHE_LINE):
        prefetch(array[i], offset)


@jitable
def _fetch_early(episodes: Array, observations: Array, i: int) -> None:
    """A batch of lists does not fit the processor's cache. Ask for what this env will write, and the next will read."""
    following = (i + 1) * episodes.itemsize
    for offset in range(0, _TABLE_BYTES, CACHE_LINE):
        prefetch(episodes, following + offset)
    prefetch(episodes, following + episodes.itemsize - CACHE_LINE)
    _fetch_row(observations, i)


@cache
def _episode_steps(steps: Steps) -> tuple[Callable[..., None], Callable[..., tuple[float, bool]]]:
    deal = steps.deal
    open_episode = steps.open_episode
    play = steps.play
    list_actions = steps.list_actions
    cleared = steps.cleared
    progress = steps.progress
    is_won = steps.is_won
    are_listed = steps.are_listed

    @jitable
    def moves_allowed(episode: Record, setup: Record) -> int:
        return setup.max_steps - episode.steps if are_listed and setup.caps_moves else NO_CAP

    @jitable
    def assess(episode: Record, setup: Record, seen: Array, moves: int, allowed: int) -> None:
        """Bring all up to date after a step of so many single moves. One that the cap cut short ends no game."""
        episode.single_moves = min(moves, allowed)
        episode.cleared = cleared(episode.state)
        episode.progress = progress(episode.state)
        episode.won = is_won(episode.state)
        has_moves = list_actions(episode.state, episode.moves, setup.mask_repeats, seen)
        if episode.won or not has_moves:
            _finish(episode)
            episode.over = moves <= allowed

    @jitable
    def begin(episode: Record, setups: Array, seen: Array, deals: Array, positions: Array, number: int) -> None:
        """`number` is a deal, NEXT_DEAL, or GIVEN_POSITION for the state that the episode holds."""
        if are_listed and len(setups) > 1:
            episode.game = random_below(episode, len(setups))
            copy_record(episode.state, setups[episode.game].blank)
        setup = setups[episode.game]
        if number == NEXT_DEAL:
            number = next_start(episode, setup.shuffle_deals, deals, positions)
        episode.deal = number
        episode.steps = 0
        episode.over = episode.terminated = episode.truncated = False
        if number != GIVEN_POSITION:
            deal(episode.state, number)
        allowed = moves_allowed(episode, setup)
        moves = open_episode(episode.state, allowed)
        if setup.mask_repeats:
            clear(seen)
        assess(episode, setup, seen, moves, allowed)
        if are_listed and setup.caps_moves:
            episode.steps = episode.single_moves

    @jitable
    def advance(episode: Record, setup: Record, seen: Array, action: int) -> tuple[float, bool]:
        """Take one step. Returns its reward, and whether the action was illegal."""
        before = episode.progress
        illegal = not episode.over and (action < 0 or not is_allowed(episode.moves, action))
        allowed = moves_allowed(episode, setup)
        episode.single_moves = 0
        if illegal:
            if setup.illegal_ends:
                _finish(episode)
        elif not episode.over and allowed > 0:
            episode.action = action
            assess(episode, setup, seen, play(episode.state, action, allowed), allowed)
        reward = setup.progress_reward * (episode.progress - before) + (episode.won and not episode.terminated)
        episode.steps += max(episode.single_moves, 1) if are_listed and setup.caps_moves else 1
        episode.terminated = episode.over
        episode.truncated = episode.steps >= setup.max_steps
        return reward, illegal

    return begin, advance


@cache
def drivers(steps: Steps, observe: Callable[[Record, Array], None]) -> Drivers:
    """The entry points for some steps and an encoding's `write`. `Batch` checks their arguments."""
    begin, advance = _episode_steps(steps)
    write_mask = steps.write_mask
    are_listed = steps.are_listed

    @jitable
    def report(episode: Record, i: int, observations: Array, masks: Array, numbers: Array) -> None:
        observe(episode.state, observations[i])
        write_mask(episode.moves, masks[i])
        numbers[DEAL, i] = episode.deal
        numbers[CLEARED, i] = episode.cleared
        if are_listed:
            numbers[MOVES, i] = episode.single_moves
            numbers[GAME, i] = episode.game

    def show(episodes: Array, rows: Array, observations: Array, masks: Array, flags: Array, numbers: Array) -> None:
        for i in rows:
            report(episodes[i], i, observations, masks, numbers)
            flags[WON, i] = episodes[i].won
            flags[ILLEGAL, i] = False

    def step(
        episodes: Array,
        setups: Array,
        seen: Array,
        deals: Array,
        positions: Array,
        actions: Array,
        observations: Array,
        masks: Array,
        rewards: Array,
        flags: Array,
        numbers: Array,
        part: int,
        parts: int,
    ) -> tuple[int, int]:
        """Step one thread's part of the batch. Returns its illegal actions and its longest episode."""
        illegal_actions = longest = 0
        for i in range(part * len(episodes) // parts, (part + 1) * len(episodes) // parts):
            if are_listed:
                _fetch_early(episodes, observations, i)
            elif masks.shape[1] > _LONG_MASK:
                _fetch_row(masks, i)
            episode = episodes[i]
            setup = setups[episode.game if are_listed else 0]
            if setup.auto_reset and (episode.terminated or episode.truncated):
                begin(episode, setups, seen[i], deals, positions, NEXT_DEAL)
                rewards[i], illegal = 0.0, False
            else:
                rewards[i], illegal = advance(episode, setup, seen[i], actions[i])
            report(episode, i, observations, masks, numbers)
            flags[TERMINATED, i] = episode.terminated
            flags[TRUNCATED, i] = episode.truncated
            flags[WON, i] = episode.won
            flags[ILLEGAL, i] = illegal
            illegal_actions += illegal
            longest = max(longest, episode.steps)
        return illegal_actions, longest

    def step_one(
        episodes: Array, setups: Array, seen: Array, action: int, observation: Array, mask: Array
    ) -> tuple[float, bool, bool, bool, int]:
        """`step` for a lone env, which would spend most of its time passing arrays."""
        episode = episodes[0]
        reward, illegal = advance(episode, setups[episode.game], seen[0], action)
        observe(episode.state, observation)
        write_mask(episode.moves, mask)
        return reward, episode.terminated, episode.won, illegal, episode.cleared

    return Drivers(_starter(steps), driver(show), driver(step), driver(step_one))


@cache
def _starter(steps: Steps) -> Callable[..., None]:
    begin, _ = _episode_steps(steps)

    def start(
        episodes: Array, setups: Array, seen: Array, deals: Array, positions: Array, rows: Array, wanted: Array
    ) -> None:
        for k, i in enumerate(rows):
            begin(episodes[i], setups, seen[i], deals, positions, wanted[k])

    return driver(start)


@cache
def resampler(steps: Steps) -> Callable[[Array, Array], None]:
    """(episodes, rngs): reorder each game's hidden cards."""
    shuffle_hidden = steps.shuffle_hidden

    def resample(episodes: Array, rngs: Array) -> None:
        for i in range(len(episodes)):
            shuffle_hidden(episodes[i].state, rngs[i])

    return driver(resample)
