"""`random` and `heuristic`, compiled over batches."""

import itertools
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from solitaire_agents.games import strategy_for
from solitaire_agents.policies.policy import RESIGN, Act, Policy
from solitaire_agents.policies.sampling import Sampler
from solitaire_agents.policies.scoring import Scorer, ScoringPolicy
from solitaire_agents.search.plans import count_legal, nth_legal
from solitaire_agents.search.strategy import IDLE, Strategy
from solitaire_envs.core.errors import InputError, one_of
from solitaire_envs.core.game import MENU, SHARED_ENCODINGS, Game, Rules
from solitaire_envs.core.options import Options
from solitaire_envs.jit.compiling import Array, Record, driver, jitable, record_type, subroutine
from solitaire_envs.jit.machine import copy_of, scratch
from solitaire_envs.jit.moves import NO_MOVE, move_set_type, write_mask
from solitaire_envs.jit.seen import is_among
from solitaire_envs.menu.columns import COLUMNS, ROWS
from solitaire_envs.runtime.checks import check_arrays, check_rows, packed


class RandomPolicy(Policy):
    """Uniform over the legal moves."""

    name = "random"
    encoding = "cards"
    version = 1
    needs_start = True

    def start(self, seeds: Array) -> Act:
        return Sampler(lambda observations, masks: packed(masks, np.bool_), seeds)

    def preferences(self, observations: Array, masks: Array) -> Array:
        return masks / masks.sum(axis=1, keepdims=True)

    def adjust(self, key: str, value: Any) -> None:
        if key == "encoding":
            self.encoding = one_of("encoding of random", value, ("cards", *SHARED_ENCODINGS))
        else:
            super().adjust(key, value)


@cache
def _obvious_move_maker(strategy: Strategy) -> Callable[..., int]:
    eager = np.array(strategy.eager, np.int64)
    circular = np.array(strategy.circular, np.int64)

    @jitable
    def obvious_move(mask: Array) -> int:
        for action in eager:
            if mask[action]:
                return action
        if count_legal(mask) > 1:
            return NO_MOVE
        action = nth_legal(mask, 0)
        return NO_MOVE if action and is_among(circular, action) else action  # a finished game allows action 0

    def make_obvious_moves(masks: Array, actions: Array, to_read: Array) -> int:
        """List the rows whose observation is needed; and the first, so that a batch of nonsense is always refused."""
        count = 0
        for row in range(len(masks)):
            actions[row] = obvious_move(masks[row])
            if actions[row] == NO_MOVE or row == 0:
                to_read[count] = row
                count += 1
        return count

    return driver(make_obvious_moves)


@jitable
def _perhaps(state: Record, action: int) -> bool:
    return True


@cache
def _heuristic_follower(rules: Rules, strategy: Strategy) -> Callable[..., None]:
    heuristic = strategy.heuristic
    assert heuristic is not None
    legal_moves = rules.legal_moves
    play = rules.play
    cleared = rules.cleared
    is_won = rules.is_won
    reveals = rules.reveals or _perhaps
    key = rules.key
    n_actions = rules.n_actions
    move_set = move_set_type(n_actions)
    flags = record_type(legal=(np.uint8, n_actions))

    @subroutine
    def choose(state: Record, mask: Array) -> int:
        return heuristic(state, mask)

    @jitable
    def next_action(state: Record) -> int:
        moves = scratch(move_set).moves
        legal = scratch(flags).legal
        legal_moves(state, moves)
        write_mask(moves, legal, n_actions)
        mask = legal.view(np.bool_)
        return choose(state, mask) % IDLE if count_legal(mask) else NO_MOVE

    @jitable
    def changes_nothing(start: Record, moves_left: int) -> bool:
        """Whether playing on to the end would turn up no card, and leave as many cleared as there are now."""
        state = copy_of(start)
        landmark = key(state)  # Brent's method finds a cycle, whose whole turns can be skipped
        since_landmark = 0
        stride = 1
        while moves_left > 0 and not is_won(state):
            action = next_action(state)
            if action == NO_MOVE:
                break
            if reveals(state, action):
                return False
            play(state, action)
            moves_left -= 1
            since_landmark += 1
            if key(state) == landmark:
                moves_left %= since_landmark
            elif since_landmark == stride:
                landmark = key(state)
                since_landmark = 0
                stride *= 2
        return cleared(state) == cleared(start)

    def follow_heuristic(states: Array, masks: Array, rows: Array, moves_left: int, actions: Array) -> None:
        for i, row in enumerate(rows):
            if actions[row] == NO_MOVE:
                action = choose(states[i], masks[row])
                resigns = moves_left > 0 and action >= IDLE and changes_nothing(states[i], moves_left)
                actions[row] = RESIGN if resigns else action % IDLE

    return driver(follow_heuristic)


def has_heuristic(game: Game) -> bool:
    strategy = strategy_for(game)
    return strategy.heuristic is not None or strategy.row_scores is not None


def heuristic_policy(game: Game, options: Options) -> Policy:
    """The game's rule-of-thumb baseline: its own over single moves, or else its family's over the menu."""
    strategy = strategy_for(game)
    if strategy.heuristic is not None:
        return HeuristicPolicy(game, options)
    if strategy.row_scores is None:
        raise InputError(f"{game.title} has no heuristic.")
    policy = ScoringPolicy(_RowScorer(strategy.row_scores), MENU, mask_repeats=True)
    policy.name = HeuristicPolicy.name
    policy.version = HeuristicPolicy.version
    return policy


class _RowScorer(Scorer):
    gives_logits = False

    def __init__(self, row_scores: Callable[[Array], Array]) -> None:
        self._row_scores = row_scores

    def __call__(self, observations: Array, masks: Array) -> Array:
        observations = np.asarray(observations)
        if observations.shape[1:] != (ROWS + 1, COLUMNS) or masks.shape[1] != ROWS:
            raise InputError(
                f"The heuristic of a described game plays with encoding='menu'. It needs observations of shape "
                f"(games, {ROWS + 1}, {COLUMNS}) and masks of shape (games, {ROWS})."
            )
        return self._row_scores(observations)


class HeuristicPolicy(Policy):
    """Follows a `Strategy.heuristic`, on positions rebuilt from what the player has seen."""

    name = "heuristic"
    encoding = "cards"
    version = 1
    game: Game

    def __init__(self, game: Game, options: Options) -> None:
        self.game = game
        self.options = game.resolve(options)
        self.mask_repeats = strategy_for(game).mask_repeats

    def __call__(self, observations: Array, masks: Array) -> Array:
        return self._act(observations, masks, moves_left=0)

    def start(self, seeds: Array) -> Act:
        if not self.may_resign or self.mask_repeats:  # that mask would lead it out of a cycle
            return self
        moves_left = itertools.count(self.game.step_cap(self.options), -1)
        return lambda observations, masks: self._act(observations, masks, next(moves_left))

    def _act(self, observations: Array, masks: Array, moves_left: int) -> Array:
        """It resigns only if it is told how many moves are left."""
        strategy = strategy_for(self.game)
        observations, masks = check_arrays(self.game, observations, masks)
        actions = np.empty(len(masks), np.int64)
        rows = np.empty(len(masks), np.int64)
        rows = rows[: _obvious_move_maker(strategy)(masks, actions, rows)]
        states = check_rows(self.game, self.options, observations, masks, rows)
        _heuristic_follower(self.game.rules, strategy)(states, masks, rows, moves_left, actions)
        return actions
