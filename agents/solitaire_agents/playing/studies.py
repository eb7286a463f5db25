"""A study's folder: its terms, and for each person a name and a record of each deal. docs/browser.md has the format."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, PositiveInt

from solitaire_agents.support.stored import checked, read_json, write_json
from solitaire_envs.core.deals import describe_deals, stored_deals
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.files import writing
from solitaire_envs.core.game import Game
from solitaire_envs.core.identity import identity_of
from solitaire_envs.core.options import Options
from solitaire_envs.registry import find_game

TERMS = "study.json"
_PERSON = "person.json"


class _Terms(BaseModel):
    game: str
    description: dict[str, Any] | None
    options: dict[str, Any]
    deals: str
    max_steps: PositiveInt


class _Person(BaseModel):
    name: str


def is_study(path: Path) -> bool:
    return (path / TERMS).is_file()


@dataclass(frozen=True, eq=False)
class Study:
    """Everybody plays the same deals in the same order, under the same rules."""

    folder: Path
    game: Game
    options: Options
    deals: tuple[int, ...]
    max_steps: int

    @classmethod
    def read(cls, folder: Path) -> "Study":
        if not is_study(folder):
            raise InputError(f"{folder} is a folder, but not that of a study: it has no {TERMS}.")
        terms = checked(_Terms, read_json(folder / TERMS), folder / TERMS)
        game = find_game(terms.description or terms.game.rpartition(":")[2])  # a folder never makes us import a file
        deals = tuple(stored_deals(terms.deals).tolist())
        return cls(folder, game, game.resolve(terms.options), deals, terms.max_steps)

    def save(self) -> None:
        terms = _Terms(
            game=self.game.name,
            description=self.game.description,
            options=dict(self.options),
            deals=describe_deals(np.array(self.deals)),
            max_steps=self.max_steps,
        )
        write_json(self.folder / TERMS, terms.model_dump())

    def has_rules(self, game: Game, options: Options) -> bool:
        return identity_of(game, options) == identity_of(self.game, self.options)

    def person(self, key: str) -> "Person | None":
        """Whoever has the folder of this name."""
        path = self.folder / key / _PERSON
        return Person(self, path.parent, checked(_Person, read_json(path), path).name) if path.is_file() else None

    def people(self) -> list["Person"]:
        """By name."""
        found = filter(None, (self.person(path.parent.name) for path in self.folder.glob(f"*/{_PERSON}")))
        return sorted(found, key=lambda person: person.name.casefold())

    def add_person(self, key: str, name: str) -> "Person":
        """The name is no part of any path."""
        with writing(self.folder / key):
            (self.folder / key).mkdir(exist_ok=True)
        write_json(self.folder / key / _PERSON, _Person(name=name).model_dump())
        return Person(self, self.folder / key, name)


@dataclass(frozen=True, eq=False)
class Person:
    study: Study
    folder: Path
    name: str

    def path_of(self, turn: int) -> Path:
        """The record of the study's deal at this index."""
        return self.folder / f"{turn + 1}.json"

    def begun(self) -> int:
        """How many of the deals this person has seen."""
        count = len(self.study.deals)
        return next((turn for turn in range(count) if not self.path_of(turn).is_file()), count)

    def records(self) -> Iterator[dict[str, Any]]:
        """Of those deals."""
        return (read_json(self.path_of(turn)) for turn in range(self.begun()))
