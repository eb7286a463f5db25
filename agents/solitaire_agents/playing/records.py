"""Reading games back: one record, the lines of records that `evaluate --games` writes, or a study's folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from solitaire_agents.playing.arena import FORFEIT
from solitaire_agents.playing.replay import NO_ROW, RESIGNED, Replay
from solitaire_agents.playing.studies import Study
from solitaire_agents.support.stored import fields_of, parse_json, read_json
from solitaire_envs.core.deals import check_deal
from solitaire_envs.core.errors import InputError, brief, flag, whole_number
from solitaire_envs.registry import find_game

SUFFIXES = (".json", ".jsonl", ".ndjson")
MOST_MOVES = 2000  # unless the game's own cap is higher
_LONGEST_LINE = 2**26  # bytes; a record may hold every reply of a language model


def read_replay(path: Path, deal: int | None = None, policy: str | None = None) -> Replay:
    """The first game in the file with this deal and policy, where they are given."""
    players: dict[str, None] = {}
    with fields_of(path):
        for record in _records(path):
            if deal in (None, record["deal"]):
                if policy in (None, record.get("policy")):
                    return replay_in(record, path)
                players[str(record.get("policy"))] = None
    message = f"{path} holds no game"
    if deal is not None:
        message += f" of deal {deal}"
    if policy is not None:
        message += f" by {brief(policy)}"
    raise InputError(f"{message}. Choose from: {', '.join(players)}." if players else f"{message}.")


def _records(path: Path) -> Iterator[dict[str, Any]]:
    """Lines are read one by one, since a file of games can be far larger than memory."""
    if path.is_dir():
        yield from (record for person in Study.read(path).people() for record in person.records())
        return
    if not _holds_lines(path):
        yield read_json(path)
        return
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), start=1):
            if line.strip():
                yield parse_json(line.decode("utf-8-sig", errors="replace"), Path(f"{path}, line {number},"))


def _holds_lines(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.readline(_LONGEST_LINE).rstrip().endswith(b"}") and file.readline(1) == b"{"


def replay_in(record: dict[str, Any], path: Path) -> Replay:
    """The game of a record that was read from `path`. Each of its moves is checked."""
    name = record["game"].rpartition(":")[2]  # a record never makes us import a file
    game = find_game(dict(record["description"]) if record.get("description") else name)
    replay = Replay(game, game.resolve(record["options"]), check_deal(record["deal"]))
    replay.player = str(record.get("policy", replay.player))
    replay.mask_repeats = flag("mask_repeats", record.get("mask_repeats", False))
    replay.max_steps = None if record.get("max_steps") is None else whole_number("max_steps", record["max_steps"])
    if record.get("ended") in (FORFEIT, RESIGNED, NO_ROW):
        replay.ended = record["ended"]
    if len(record["moves"]) > (limit := max(MOST_MOVES, game.step_cap(replay.options))):
        raise InputError(f"{path} has too many moves: the limit is {limit:,}.")
    for number, move in enumerate(record["moves"], start=1):
        try:
            replay.actions.append(game.parse_action(move))
        except InputError as error:
            raise InputError(f"Move {number}: {error}") from None
    replay.end()
    return replay
