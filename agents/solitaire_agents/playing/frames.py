"""A replay frame by frame, as the page player shows it."""

from collections.abc import Sequence
from typing import Any

from solitaire_agents.playing.drawing import layouts_of
from solitaire_agents.playing.hindsight import Hindsight, describe_hindsight
from solitaire_agents.playing.opinions import Choice, Opinion
from solitaire_agents.playing.replay import Replay
from solitaire_envs.render.scene import Spot
from solitaire_envs.telling.boards import Board, Move
from solitaire_envs.telling.words import outcome, plan_in_notation, plan_in_words


def scenes_of(replay: Replay) -> list[list[Spot]]:
    """The table before the first move, and after each with that move marked."""
    start = replay.start()
    return _scenes(start, start.line(replay.actions))


def player_data(replay: Replay, found: Hindsight | None = None) -> dict[str, Any]:
    """What pages/player.js shows. With what the solver `found`, a lost game has its losing move and a winning line."""
    start = replay.start()
    moves = start.line(replay.actions)
    scenes = _scenes(start, moves)
    ending = replay.ending()
    lines = [{"fork": 0, "ending": ending, "frames": _frames(moves, replay.opinions)}]
    if found and found.winning_line:
        fork = found.winnable_until or 0
        rescued = replay.up_to(fork)
        rescued.actions += found.winning_line
        moves = start.line(rescued.actions)
        scenes += _scenes(start, moves)[fork:]
        lines.append({"fork": fork, "ending": rescued.ending(), "frames": _frames(moves, [])[fork:]})
    return {
        "caption": f"Deal {replay.deal}, played by {replay.player}. {ending}",
        "hindsight": describe_hindsight(replay, found) if found else "",
        "losingMove": found.losing_move if found and found.is_exact else None,
        "measure": replay.measure,
        "lines": lines,
        "layouts": layouts_of(scenes),
    }


def _scenes(start: Board, moves: Sequence[Move]) -> list[list[Spot]]:
    return [start.spots, *(move.marked_table() for move in moves)]


def _frames(moves: Sequence[Move], opinions: Sequence[Opinion]) -> list[dict[str, Any]]:
    """Each position's words: the move that led to it, the choices for the next, and marks for the one played."""
    frames: list[dict[str, Any]] = [{"made": made, "choices": [], "marks": []} for made in ("", *map(outcome, moves))]
    opinions = opinions or [Opinion([Choice((move.action,), None, True)]) for move in moves]
    for frame, move, opinion in zip(frames, moves, opinions, strict=False):  # the last frame has no next move
        frame["choices"] = [described_choice(move.before, choice) for choice in opinion.choices]
        frame["marks"] = _marks(opinion)
    return frames


def _marks(opinion: Opinion) -> list[str]:
    if opinion.given_up:
        return ["it has given up"]
    if opinion.planned:
        return ["part of a plan"]
    return [] if opinion.choices[0].played else ["not its first choice"]


def described_choice(board: Board, choice: Choice) -> dict[str, Any]:
    """As pages/choices.js lists it."""
    return {
        "name": plan_in_notation(board.game, choice.actions),
        "words": plan_in_words(board, choice.actions),
        "score": None if choice.score is None else round(choice.score, 4),
        "played": choice.played,
    }
