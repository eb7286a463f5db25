"""One try at a puzzle of each kind. Most tries fail, so each is given little time."""

import hashlib
import json
import random
from typing import Any

from solitaire_agents.playing.arena import Arena, choose
from solitaire_agents.policies.baselines import has_heuristic
from solitaire_agents.policies.loading import load_policy
from solitaire_agents.puzzles.endgames import endgame
from solitaire_agents.puzzles.puzzle import CHOOSE, FINISH, pose, wins
from solitaire_agents.puzzles.workbench import Workbench
from solitaire_agents.search.solution import LOST, UNKNOWN, WON
from solitaire_envs.core.deals import SUITES
from solitaire_envs.core.layout import Position
from solitaire_envs.jit.compiling import Array

NOT_GREEDY_FROM = 10
"""From this length on, the greedy baseline solves no puzzle."""
GREEDY_MOVES = 400
_NODES = 1_500  # the solver's budget for one position
_NODES_FOR_A_MOVE = 30  # and more for a long line
_SPARE_CARDS = 3
_CARDS_TO_CHOOSE = (36, 56)  # with fewer there is room for any move, and with more few losses can be proved
_WALKS = 2
_MOVES_OF_A_WALK = 40
_NEIGHBOURS = 4  # tight positions come in series, so those on the way to the win are tried too
_LEGAL_FOR_EACH_GOOD_MOVE = 3
_SIDES = ("test", "test", "validation", *[None] * 5)  # the shares of all positions. None is for training


def try_to_finish(bench: Workbench, deal: int, length: int, dice: random.Random) -> dict[str, Any] | None:
    """The last `length` moves of a win."""
    cards = dice.randint(length // 2 + 1, length + _SPARE_CARDS)
    while True:
        start = endgame(bench, deal, cards, dice)
        verdict, found, _ = bench.solve(start, _NODES + _NODES_FOR_A_MOVE * length)
        if verdict != WON:
            return None
        line = bench.shortened(start, found) if found else []
        if len(line) > length:
            break
        if cards >= bench.game.to_clear:
            return None
        cards += cards // 2 + 1
    position = bench.position_of(bench.along(start, line[:-length])[-1])
    if not _belongs_with(deal, position) or not wins(bench.game, position, line[-length:]):
        return None
    if length >= NOT_GREEDY_FROM and wins(
        bench.game, position, bench.greedy_line(bench.state_of(position), GREEDY_MOVES)
    ):
        return None
    return pose(FINISH, bench.game, position, line[-length:], deal)


def try_to_choose(bench: Workbench, deal: int, decoys: int, dice: random.Random) -> dict[str, Any] | None:
    """A position at the edge of a loss. The first `decoys` of the `_OBVIOUS` rules must go wrong in it."""
    start = endgame(bench, deal, dice.randint(*_CARDS_TO_CHOOSE), dice)
    if (edge := _last_winnable(bench, start, dice)) is None:
        return None
    for state in bench.along(edge, bench.solve(edge, _NODES).actions[:_NEIGHBOURS]):
        position = bench.position_of(state)
        if not _belongs_with(deal, position) or not _few_good_moves(bench, state):
            continue
        state = bench.state_of(position)  # which has forgotten any idle pass through the stock
        good = _few_good_moves(bench, state)
        if good and not any(set(good) & set(rule(bench, position, deal)) for rule in _OBVIOUS[:decoys]):
            return pose(CHOOSE, bench.game, position, good, deal, bench.legal(state))
    return None


def _last_winnable(bench: Workbench, state: Array, dice: random.Random) -> Array | None:
    """Play at random until the game is lost, and go back to the move that lost it."""
    if bench.solve(state, _NODES).verdict != WON:
        return None
    for _ in range(_WALKS):
        states = [state, *(after for _, after in bench.random_walk(state, _MOVES_OF_A_WALK, dice))]
        state = states[-1]
        if (verdict := bench.solve(state, _NODES).verdict) != WON:
            break
    if verdict != LOST:
        return None
    winnable, lost = 0, len(states) - 1
    while lost - winnable > 1:
        middle = (winnable + lost) // 2
        if (verdict := bench.solve(states[middle], _NODES).verdict) == UNKNOWN:
            return None
        winnable, lost = (middle, lost) if verdict == WON else (winnable, middle)
    return states[winnable]


def _few_good_moves(bench: Workbench, state: Array) -> list[int]:
    """The moves that keep the win. Empty if they are too many, or if the solver cannot decide a move."""
    children, _, actions = bench.simulator.children(state)
    most = len(actions) // _LEGAL_FOR_EACH_GOOD_MOVE
    good: list[int] = []
    for child, action in zip(children, actions.tolist(), strict=True) if most else ():
        verdict = bench.solve(child, _NODES).verdict
        if verdict == WON:
            good.append(action)
        if verdict == UNKNOWN or len(good) > most:
            return []
    return good


def greedy_choice(bench: Workbench, state: Array) -> list[int]:
    return bench.greedy_line(state, 1) or bench.legal(state)[:1]


def heuristic_choice(bench: Workbench, position: Position, deal: int) -> list[int]:
    """Its first single move, if it has one."""
    if not has_heuristic(bench.game):
        return []
    arena = Arena(bench.game, bench.game.options, bench.game.max_steps)
    heuristic = load_policy("heuristic", arena.game, arena.options)
    batch = arena.batch_for(heuristic, 1)
    batch.start(position=[position])
    if batch.last_moves(0) or batch.episodes[0].over:  # a menu may deal before it asks
        return batch.last_moves(0)[:1]
    action = choose(arena, heuristic, batch, deal)
    return batch.moves_of(action)[:1] if action >= 0 else []


_OBVIOUS = (
    lambda bench, position, deal: greedy_choice(bench, bench.state_of(position)),
    heuristic_choice,
    lambda bench, position, deal: bench.legal(bench.state_of(position))[-1:],
)
"""Fixed rules that would otherwise be right too often."""


def _belongs_with(deal: int, position: Position) -> bool:
    """Small positions recur in many deals. So each belongs to one side, by its hash: test, validation or training."""
    side = next((name for name, deals in SUITES.items() if deal in deals), None)
    digest = hashlib.sha256(json.dumps(position, sort_keys=True).encode()).digest()
    return _SIDES[digest[0] % len(_SIDES)] == side
