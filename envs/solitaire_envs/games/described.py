"""`DescribedGame`: the `Game` that a description stands for. Each family's engine has a subclass."""

import copy
import json
import math
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from solitaire_envs.core.game import Game
from solitaire_envs.core.layout import Zone
from solitaire_envs.core.options import Options
from solitaire_envs.games.language import Description, Language

_STEPS_FOR_A_DECK = 1000
_ROUNDED_TO = 100  # steps


@dataclass(frozen=True, eq=False, kw_only=True)
class DescribedGame(Game):
    """It need not be registered, and it is pickled as its description."""

    language: ClassVar[Language]
    keys: Description
    """The checked description."""

    @classmethod
    def of(cls, description: Mapping[str, Any]) -> Self:
        """The game of a description, which is checked. Equal descriptions give the same object."""
        kind: Any = cls  # a class is hashable, whatever its instances are
        return _made(kind, json.dumps(cls.language.checked(description)))

    @classmethod
    def catalogue(cls, folder: Path) -> tuple["Catalogued", ...]:
        """The games of a folder of our own descriptions, each in a file of its name."""
        files = sorted(path.name for path in folder.iterdir() if path.suffix == ".toml")
        return tuple(Catalogued(cls, folder, file.removesuffix(".toml")) for file in files)

    @staticmethod
    def parts(full: Description) -> dict[str, Any]:
        """The fields of `Game` that are the family's to fill. The keys of `choices` become rule options."""
        raise NotImplementedError

    @staticmethod
    def most_deals(full: Description) -> int:
        """How often a game with unlimited passes may need the action `deal`."""
        raise NotImplementedError

    @staticmethod
    def can_hide(full: Description) -> bool:
        """Whether the player does not know some cards, unless `open_cards` shows them."""
        raise NotImplementedError

    @property
    def family(self) -> str:
        return self.language.family

    @property
    def description(self) -> Description:
        return copy.deepcopy(self.keys)

    @property
    def full(self) -> Description:
        """The description with every key. It must not be changed."""
        return self.language.completed(self.keys)

    @property
    def n_actions(self) -> int:
        return self.fixed["n_actions"]

    def resolve(self, options: Options) -> dict[str, Any]:
        resolved = super().resolve(options)
        if resolved != self.options:
            self._changed(resolved)  # an option may contradict the rest of the description
        return resolved

    def hides_cards(self, options: Options) -> bool:
        full = self.full | dict(options)
        return self.can_hide(full) and not full["open_cards"]

    def zones_under(self, options: Options) -> tuple[Zone, ...]:
        return self._under(options).zones

    def step_cap(self, options: Options) -> int:
        return self._under(options).max_steps

    def _under(self, options: Options) -> Game:
        resolved = self.resolve(options)
        return self if resolved == self.options else self._changed(resolved)

    def _changed(self, options: Options) -> Game:
        return _game_of_text(self.of, json.dumps(self.keys | dict(options)))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of, (self.keys,)


@dataclass(eq=False)
class Catalogued:
    """A bundled description. It is read when its game is first used, so that the others cost nothing."""

    kind: type[DescribedGame]
    folder: Path
    name: str

    @property
    def env_id(self) -> str:
        return _env_id_of(self.name)

    @cached_property
    def game(self) -> DescribedGame:
        return self.kind.of(tomllib.loads((self.folder / f"{self.name}.toml").read_text("utf-8")))


def _env_id_of(name: str) -> str:
    return f"{''.join(map(str.capitalize, name.split('_')))}-v0"


@cache
def _game_of_text(game_of: Callable[[Description], DescribedGame], text: str) -> DescribedGame:
    return game_of(json.loads(text))


@cache
def _made(kind: Any, checked_text: str) -> Any:
    keys = json.loads(checked_text)
    full = kind.language.completed(keys)
    parts = kind.parts(full)
    room_for_dealing = kind.most_deals(full) if full["passes"] is None else 0
    return kind(
        keys=keys,
        name=full["name"],
        env_id=_env_id_of(full["name"]),
        options={key: full[key] for key in (*parts["choices"], *kind.language.flags)},
        open_option="open_cards",
        described=lambda options: kind.of(keys | dict(options)),
        max_steps=_STEPS_FOR_A_DECK * full["decks"] + _ROUNDED_TO * math.ceil(room_for_dealing / _ROUNDED_TO),
        **parts,
    )
