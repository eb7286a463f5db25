"""Help for a person at the table, in a terminal or a browser: hints, the solver's verdict, and a policy taking over."""

from typing import NamedTuple

import numpy as np

from solitaire_agents.evaluation.planning import player_and_arena
from solitaire_agents.playing.arena import Arena, choose
from solitaire_agents.playing.opinions import Choice, Recorder
from solitaire_agents.playing.replay import Replay
from solitaire_agents.policies.policy import RESIGN, Policy
from solitaire_agents.search.solution import LOST, WON
from solitaire_agents.solvers.jobs import budget_for, solve_state
from solitaire_envs.runtime.batch import Batch
from solitaire_envs.runtime.engine import ILLEGAL
from solitaire_envs.telling.boards import Board, Move
from solitaire_envs.telling.words import counted, name_and_cards, plan_in_notation


class Hint(NamedTuple):
    text: str
    choices: tuple[Choice, ...] = ()
    """What the policy weighed, the best first. The one that it would play is `played`."""
    measure: str | None = None
    """What their scores measure."""


def hint(replay: Replay, spec: str) -> Hint:
    """What a policy would play after the moves of a replay."""
    board = Board.of(replay.end())
    if not board.legal:
        return Hint("The game is over.")
    policy, arena = player_and_arena(replay.game, spec, replay.options)
    view, opening = _view_after(replay, arena, policy)
    if opening:
        return _suggesting(policy, board, opening[:1])
    if view.episodes[0].over:
        return Hint(f"{policy.name} sees no move that changes anything.")
    recorder = Recorder(arena, policy, np.array([replay.deal]))
    action = choose(arena, recorder.policy, view, replay.deal)
    if action == RESIGN:
        return Hint(f"{policy.name} sees no way forward, and would give up.")
    found = _suggesting(policy, board, view.moves_of(action))
    weighed = recorder.latest_opinion(replay.deal, view).choices if policy.batched else []
    # A lone score compares nothing. It may also be of a position that the policy would never have let come about.
    return found._replace(choices=tuple(weighed), measure=recorder.measure) if len(weighed) > 1 else found


def continuation(replay: Replay, spec: str) -> list[int]:
    """The single moves with which a batched policy would play on, until the game ends or it gives up."""
    policy, arena = player_and_arena(replay.game, spec, replay.options)
    view, moves = _view_after(replay, arena, policy)
    act = policy.resigning().start(arena.seeds_for(np.array([replay.deal])))
    shown = view.show()
    while not (view.episodes[0].over or shown.truncated[0]):
        (action,) = act(shown.observations, shown.masks.astype(np.bool_))
        if action == RESIGN:
            break
        shown = view.step([action])
        moves += view.last_moves(0)
    return moves


def can_be_won(replay: Replay, nodes: int | None = None) -> str:
    """The solver's verdict on the position after the moves of a replay, in a sentence or two."""
    game = replay.game
    now = replay.end()
    verdict, actions, _ = solve_state(game, now.states(0), budget_for(game, nodes))
    caveat = " (The solver sees the hidden cards.)" if game.hides_cards(replay.options) else ""
    if verdict == LOST:
        return f"No: this position cannot be won.{caveat}"
    if verdict != WON:
        return "The solver could not tell within its budget."
    if not actions:
        return "It is won."
    first = name_and_cards(Move(Board.of(now), actions[0]))
    return f"Yes: it can be won in {counted(len(actions), 'move')}, starting with {first}.{caveat}"


def _suggesting(policy: Policy, board: Board, moves: list[int]) -> Hint:
    first, *rest = moves
    following = f", then {plan_in_notation(board.game, rest)}" if rest else ""
    text = f"Hint from {policy.name}: {name_and_cards(Move(board, first))}{following}"
    return Hint(text, (Choice(tuple(moves), None, True),))


def _view_after(replay: Replay, arena: Arena, policy: Policy) -> tuple[Batch, list[int]]:
    """The game so far in a policy's own view, and the moves with which that view opens, as a menu's first pass does.

    Where the player went back to an earlier position, which `mask_repeats` forbids, its memory starts afresh.
    """
    view = arena.batch_for(policy, 1)
    if view.reports_moves:  # its steps take several moves, so it cannot follow the player's
        view.start(position=[replay.end().position(0)])
        return view, view.last_moves(0)
    for batch, action in zip(replay.walk(), [None, *replay.actions], strict=True):
        if action is None or view.step([action], warn=False).flags[ILLEGAL, 0] or view.episodes[0].over:
            view.start_from(batch.states(0))
    return view, []
