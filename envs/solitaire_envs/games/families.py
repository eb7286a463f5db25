"""The families of described games, and the way from a description, a file or a seed to the right one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from solitaire_envs.core.errors import InputError, one_of, whole_number
from solitaire_envs.core.files import read_text
from solitaire_envs.core.toml import parse_toml
from solitaire_envs.games.building.game import BuildingGame
from solitaire_envs.games.building.invention import invent_building_game, invent_plain_game
from solitaire_envs.games.described import DescribedGame
from solitaire_envs.games.language import Description, plain_word
from solitaire_envs.games.removal.game import RemovalGame
from solitaire_envs.games.removal.invention import invent_removal_game

_INVENTORS = {"building": invent_building_game, "removal": invent_removal_game}
_MOST_BYTES = 2**20


def described_game(description: Mapping[str, Any]) -> DescribedGame:
    """The game of a description, which is checked. Equal descriptions give the same object."""
    keys = [plain_word(key) for key in description]
    is_removal = "match" in keys or "heaps" in keys
    kind, other = (RemovalGame, BuildingGame) if is_removal else (BuildingGame, RemovalGame)
    for key in keys:
        if key in other.language.defaults and key not in kind.language.defaults:
            raise InputError(
                f"{key} is a key of {other.language.family} games. With {'' if is_removal else 'no '}match or heaps, "
                f"this is a {kind.language.family} game, whose keys are: {', '.join(kind.language.defaults)}."
            )
    return kind.of(description)


def read_description(path: Path) -> Description:
    """The checked description in a TOML file."""
    text = read_text(path, _MOST_BYTES).lower()  # TOML itself takes only `true`, and not `True`
    try:
        return described_game(parse_toml(text)).description
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except ValueError as error:
        raise InputError(f'{path} is not valid TOML: {error}. Write words in quotes, as in stock = "waste".') from None


def invent(seed: int, family: str | None = None) -> Description:
    """A valid description of a "building" or a "removal" game. A seed gives the same one in every release.

    With no `family` it is a building game of the plainer kind: no reserve, base, wrapping or refill, and built down.
    The rules lean toward those of real games, but some games are easy and some can hardly be won.
    """
    inventor = invent_plain_game if family is None else _INVENTORS[one_of("family", family, _INVENTORS)]
    return inventor(whole_number("The seed of an invented game", seed, least=0))
