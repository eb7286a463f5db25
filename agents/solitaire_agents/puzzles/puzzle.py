"""What a puzzle is, its words, and the score of a reply."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from solitaire_agents.support.stored import FORMAT
from solitaire_envs.core.errors import InputError, one_of
from solitaire_envs.core.game import Game
from solitaire_envs.core.layout import Position
from solitaire_envs.core.options import Options
from solitaire_envs.core.replies import ReplyReader
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.registry import GAMES, find_game
from solitaire_envs.render.prose import describe_table, legend
from solitaire_envs.text import TABLE_HEADING, Unreadable, rules_in_words

Puzzle: TypeAlias = Mapping[str, Any]

KINDS = FINISH, CHOOSE = "finish", "choose"

# The boxes here hold no move, so that an echo of the prompt is no answer.
_TASKS = {
    FINISH: "This position can be won in {length} or fewer. Give a whole line of legal moves that wins, of any length. "
    "You may think first; end your reply with the moves inside one box, as \\boxed{{MOVE, MOVE, ...}}.",
    CHOOSE: "Legal moves: {legal}\n\nThis position can be won, but most of these moves lose it. Give one move after "
    "which it can still be won. You may think first; end your reply with the move inside a box, as \\boxed{{MOVE}}.",
}


def showing_all(game: Game) -> Options:
    """The game's own options, but with every card shown."""
    options = game.resolve({game.open_option: True} if game.open_option in game.options else {})
    if game.hides_cards(options):
        raise InputError(f"{game.title} has no option that shows its hidden cards, so it has no puzzles.")
    return options


def pose(
    kind: str, game: Game, position: Position, solution: Sequence[int], deal: int, legal: Sequence[int] = ()
) -> dict[str, Any]:
    """`solution` is a winning line; or all the moves that keep the win, among the `legal` ones."""
    options = showing_all(game)
    table = describe_table(game, options, game.state_of(position, options)[0])
    moves = "1 move" if len(solution) == 1 else f"{len(solution)} moves"
    task = _TASKS[kind].format(length=moves, legal=", ".join(map(game.action_name, legal)))
    paragraphs = rules_in_words(game, options), legend(game, options), [TABLE_HEADING, *table], [task]
    return {
        "format": FORMAT,
        "kind": kind,
        "name": game.name,
        "length": len(solution) if kind == FINISH else 1,
        "deal": deal,
        "prompt": "\n\n".join(map("\n".join, paragraphs)),
        "solution": list(map(game.action_name, solution)),
        "game": game.description or game.name,
        "position": position,
    }


def as_reply(moves: Sequence[str]) -> str:
    return f"\\boxed{{{', '.join(moves)}}}"


def score_puzzle(puzzle: Puzzle, reply: str) -> float:
    """1.0 if the reply's last `\\boxed{}`, outside its thinking, solves the puzzle. Any other reply scores 0.0.

    For `finish` that is any line that wins, and for `choose` one of the moves of its `solution`.
    """
    game = game_of(puzzle)
    kind = one_of("kind of puzzle", puzzle["kind"], KINDS)
    if not isinstance(reply, str) or isinstance(reply, Unreadable):
        return 0.0
    try:
        line = _reader_for(game).read_line(reply)
    except InputError:
        return 0.0
    if kind == CHOOSE:
        return float(len(line) == 1 and game.action_name(line[0]) in puzzle["solution"])
    return float(wins(game, puzzle["position"], line))


def wins(game: Game, position: Position, line: Sequence[int]) -> bool:
    """Whether the moves are legal in the plain env, and the last of them wins."""
    env = SolitaireEnv(game, encoding="cards", on_illegal="terminate")
    env.reset(options={"position": position})
    for number, action in enumerate(line, start=1):
        _, _, is_over, _, info = env.step(action)
        if is_over:
            return bool(info["is_success"]) and number == len(line)
    return False


def game_of(puzzle: Puzzle) -> Game:
    """A name must be that of a registered game: a puzzle never makes us import or read a file."""
    game = puzzle["game"]
    return _described(json.dumps(game)) if isinstance(game, Mapping) else GAMES[one_of("game", game, GAMES)]


@lru_cache(maxsize=2**12)
def _described(text: str) -> Game:
    return find_game(json.loads(text))


@lru_cache(maxsize=2**12)
def _reader_for(game: Game) -> ReplyReader:
    return ReplyReader(game)
