"""What the descriptions of every family have in common: flat keys with defaults, which people type."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from solitaire_envs.core.errors import InputError, brief, flag, unknown
from solitaire_envs.core.options import Choices

Description: TypeAlias = dict[str, Any]
"""A game as plain data. One that has been checked holds only the keys that differ from their defaults."""

REQUIRED = object()
"""Stands for the default of a key that has none."""

DECKS = Choices((1, 2))
DRAW = Choices((1, 3))
PASSES = Choices((None, 1, 3), any_count=True)

_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_LONGEST_NAME = 60


@dataclass(frozen=True, eq=False)
class Language:
    """The keys of one family of games.

    Attributes:
        family: Such as "building".
        defaults: Every key. One whose default is False is a flag.
        numbers: The values of each key that is a number.
        words: The values of each key that is a word.
        readers: For every other key but `name`, what checks its value and returns it in its one spelling.
        check: Refuses a whole description whose keys do not fit together.
    """

    family: str
    defaults: Description
    numbers: Mapping[str, Choices]
    words: Mapping[str, tuple[str, ...]]
    readers: Mapping[str, Callable[[Any], Any]]
    check: Callable[[Description], None]

    @cached_property
    def flags(self) -> tuple[str, ...]:
        return tuple(key for key, default in self.defaults.items() if default is False)

    def completed(self, description: Mapping[str, Any]) -> Description:
        """With every key, and with None for passes that have no limit."""
        full = self.defaults | dict(description)
        if isinstance(full["passes"], str) and full["passes"] == "none":
            full["passes"] = None
        return full

    def checked(self, given: Mapping[str, Any]) -> Description:
        """A description in its one spelling."""
        full = self.completed(self._spelled_plainly(given))
        for key, value in full.items():
            if value is REQUIRED:
                choices = f", which is one of: {', '.join(self.words[key])}" if key in self.words else ""
                raise InputError(f"A description needs the key {key}{choices}.")
        full = {key: self._checked_value(key, value) for key, value in full.items()}
        self.check(full)
        if full["passes"] is None:
            full["passes"] = "none"  # as TOML must write it
        return {key: value for key, value in full.items() if value != self.defaults[key]}

    def _spelled_plainly(self, given: Mapping[str, Any]) -> Description:
        description: Description = {}
        for typed, value in given.items():
            key = plain_word(typed)
            if key not in self.defaults:
                raise unknown("key", typed, self.defaults)
            if key in description:
                raise InputError(f"The key {key} is given twice.")
            is_word = isinstance(value, str) and key not in self.readers
            description[key] = plain_word(value) if is_word else value
        return description

    def _checked_value(self, key: str, value: Any) -> Any:
        if key == "name":
            return _checked_name(value)
        if key in self.flags:
            return flag(key, value)
        if key in self.numbers:
            return self.numbers[key].check(key, value)
        if key in self.words:
            word = value.replace("color", "colour") if isinstance(value, str) else None
            if word not in self.words[key]:
                raise unknown(f"value of {key}", value, self.words[key])
            return word
        is_left_out = value is None and self.defaults[key] is None
        return None if is_left_out else self.readers[key](value)


def plain_word(word: object) -> str:
    return re.sub(r"[\s-]+", "_", str(word).strip().lower())


def is_whole(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def items_of(value: Any, most: int) -> list[Any] | None:
    """The items of a list of 1 to `most`. None for anything else."""
    items = value.tolist() if isinstance(value, np.ndarray) else value
    is_list = isinstance(items, Sequence) and not isinstance(items, str) and 1 <= len(items) <= most
    return list(items) if is_list else None


def counts_of(key: str, most_piles: int) -> Callable[[Any], list[int]]:
    """The reader of a key that has a number of cards for each pile."""

    def read(value: Any) -> list[int]:
        counts = items_of(value, most_piles)
        if counts is None or not all(is_whole(count) and count >= 0 for count in counts):
            raise InputError(
                f"{key} must list a whole number from 0 for each of 1 to {most_piles} piles, as in [1, 2, 3]; "
                f"not {brief(value)}."
            )
        return [int(count) for count in counts]

    return read


def refuse_unmet(full: Description, needs: Iterable[tuple[str, Any, str]]) -> None:
    """Each need is a key, whether it is unmet, and what the key's value needs."""
    for key, is_unmet, need in needs:
        if is_unmet:
            value = "none" if full[key] is None else full[key]
            written = f'"{value}"' if isinstance(value, str) else str(value).lower()
            raise InputError(f"{key} = {written} needs {need}.")


def _checked_name(value: Any) -> str:
    if not (isinstance(value, str) and len(value) <= _LONGEST_NAME and _NAME.fullmatch(value)):
        raise InputError(
            f"name must start with a letter, and hold up to {_LONGEST_NAME} letters from a to z, digits and single "
            f'underscores, as in "russian_solitaire"; not {brief(value)}.'
        )
    return value
