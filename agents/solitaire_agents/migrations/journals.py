"""The journals of `evaluate`, as earlier releases wrote them."""

import itertools
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from solitaire_agents.support.journal import Record, Terms
from solitaire_agents.support.stored import MALFORMED, parse_json
from solitaire_envs.core.deals import describe_deals, stored_deals
from solitaire_envs.core.errors import InputError

_REPLIES_SEARCHED_FOR_A_MOVE = "0.1.0"
"""Stands for the version of a text player whose replies were read in that way. No policy of today's has it."""


def upgraded_round(record: dict[str, Any]) -> dict[str, Any]:
    """One policy's games in a journal's record."""
    return {"cards_cleared" if name == "cleared" else name: value for name, value in dict(record).items()}


def read_journal_of_lines(path: Path) -> tuple[Terms, Iterator[Record]]:
    """Release 0.1.0 wrote a line of JSON that describes the job, and then one for each round."""
    with path.open("rb") as lines:
        header = parse_json(lines.readline(), path)
    if "matches" not in header:
        raise InputError(f"Cannot resume {path}: `evaluate` did not write it.")
    return {match["game"]: _terms_of(match) for match in header["matches"]}, _records_in(path, header["matches"])


def _terms_of(match: dict[str, Any]) -> dict[str, Any]:
    weights = [
        [digest for name, digest in files.items() if not name.lower().endswith(".py")] for files in match["files"]
    ]
    return match | {"deals": describe_deals(stored_deals(match["deals"])), "weights": weights}


def _records_in(path: Path, matches: list[dict[str, Any]]) -> Iterator[Record]:
    with path.open("rb") as lines:
        for line in itertools.islice(lines, 1, None):
            with suppress(*MALFORMED):
                record = json.loads(line)
                match, player, first = record["round"]
                version = matches[match]["versions"][player]
                if record["replies"]:
                    version = _REPLIES_SEARCHED_FOR_A_MOVE
                elif version is not None and any(record["truncated"]):
                    continue  # where a built-in policy idled up to the cap, it may now resign
                record |= {"version": version, "resigned": 0, "reasoning": record["replies"] and [[]]}
                yield Record(f"{matches[match]['game']}/{player}", first, len(record["won"]), record)
