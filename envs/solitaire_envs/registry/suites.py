"""The words that stand for several games: the benchmark's suites, `all` and `invented:N`."""

import os
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

ALL = "all"
SUITES = {
    name: tuple(games) for name, games in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}
INVENTED = re.compile(
    r"invented(_(?P<family>building|removal))?:((?P<count>\d{1,9})|(?P<first>\d{1,9})-(?P<last>\d{1,9}))"
)
"""The games that `invent` makes, with no family or with one: of so many first seeds, or of a range of seeds."""


def names_several(spec: object) -> bool:
    """Whether `spec` is a list of games, a suite or `all`, and not one game."""
    if isinstance(spec, str):
        word = spec.strip().lower()
        is_list = "," in spec and not any(map(os.path.isfile, (spec, spec.rpartition(":")[0])))  # a path may hold one
        return word in (*SUITES, ALL) or bool(INVENTED.fullmatch(word)) or is_list
    return isinstance(spec, Sequence)
