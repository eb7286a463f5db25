"""Files of puzzles, one JSON object on each line; and the frozen test set."""

import json
import lzma
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, PositiveInt

from solitaire_agents.puzzles.puzzle import Puzzle, game_of
from solitaire_agents.support.errors import naming
from solitaire_agents.support.stored import checked, parse_json
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.files import atomically, read_text

TEST_SET = "test"
_TEST_FILE = Path(__file__).with_name("test.jsonl.xz")  # papers cite it, so it never changes
_MOST_BYTES = 2**31


class _StoredPuzzle(BaseModel):
    kind: Literal["finish", "choose"]
    name: str
    length: PositiveInt
    prompt: str
    solution: list[str]
    game: str | dict[str, Any]
    position: dict[str, Any]


def write_puzzles(path: Path, puzzles: Iterable[Puzzle]) -> None:
    with atomically(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(puzzle) + "\n" for puzzle in puzzles)


def is_puzzle_file(source: str) -> bool:
    return source.lower() == TEST_SET or source.lower().endswith((".jsonl", ".json"))


def load_puzzles(source: str | os.PathLike[str]) -> list[dict[str, Any]]:
    """The puzzles of a file that `solitaire-rl puzzles --out` wrote. "test" names the bundled test set."""
    if isinstance(source, str) and source.lower() == TEST_SET:
        return list(map(json.loads, lzma.decompress(_TEST_FILE.read_bytes()).splitlines()))
    path = Path(source)
    text = read_text(path, _MOST_BYTES)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), start=1) if line.strip()]
    if not lines:
        raise InputError(f"{path} holds no puzzles.")
    return [_puzzle(Path(f"{path}, line {number}"), line) for number, line in lines]


def _puzzle(place: Path, line: str) -> dict[str, Any]:
    puzzle = parse_json(line, place)
    checked(_StoredPuzzle, puzzle, place)
    with naming(place):
        game = game_of(puzzle)
        game.state_of(puzzle["position"], game.options)
    return puzzle
