"""The games that this process knows, by name and by Gymnasium id."""

import os
from collections import UserDict
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import gymnasium as gym

from solitaire_envs.core.errors import InputError, brief, unknown
from solitaire_envs.core.game import Game
from solitaire_envs.core.user_code import import_source
from solitaire_envs.games import built_in_games
from solitaire_envs.games.described import Catalogued
from solitaire_envs.games.families import described_game, read_description
from solitaire_envs.registry.env_specs import register_catalogued_env, register_env, register_mixed_env
from solitaire_envs.registry.origins import note_origin, origins_of
from solitaire_envs.registry.suites import ALL, SUITES, names_several

GameSpec: TypeAlias = Game | str | os.PathLike[str] | Mapping[str, Any]


class _Games(UserDict[str, Any]):
    """Games by name. In `data`, a bundled description is `Catalogued`, and so stays unread until it is looked up."""

    def __getitem__(self, name: str) -> Game:
        entry = self.data[name]
        return entry.game if isinstance(entry, Catalogued) else entry


GAMES = _Games()
BUNDLED = _Games()
"""The games that come with the package, whatever users have registered in their place."""
_ADDRESSES: dict[str, str] = {}  # of the games with code of their own, by name


def register(game: Game | Mapping[str, Any] | str | os.PathLike[str]) -> None:
    """Make a game known to `gym.make`, `gym.make_vec`, the agents and the command line.

    It is a description, as a dict or the path of a TOML file; or a `Game`. It replaces a described game of its name.
    """
    if not isinstance(game, Game):
        game = _described(game)
    if missing := {"features", "cards"} - set(game.encodings):
        raise InputError(f"{game.title} needs the encoding {missing.pop()!r}.")
    for replaced in _replaced_by(game):
        del GAMES[replaced.name]
        gym.registry.pop(replaced.env_id, None)
    GAMES[game.name] = game
    if not game.description:
        note_origin(game, game.read, game.write, game.rules.play)
        _ADDRESSES[game.name] = ":".join([*origins_of(game)[-1][:1], game.name])
    register_env(game, stored_form(game))


def _replaced_by(game: Game) -> set[Game]:
    """Refuses a game whose name or id belongs to one that it may not replace.

    A game with code of its own chose its id, so it also replaces a described game that has that.
    """
    rivals = {GAMES[game.name]} if game.name in GAMES else set()
    if game.env_id in gym.registry:
        rivals |= {GAMES[name] for name, other in GAMES.data.items() if other.env_id == game.env_id}
    is_foreign = game.env_id in gym.registry and all(other.env_id != game.env_id for other in rivals)
    if is_foreign or not all(other.description for other in rivals):
        raise InputError(f"The name {game.name!r} or the id {game.env_id!r} is already registered.")
    for other in rivals:
        if game.description and other.name != game.name:
            raise InputError(
                f'name = "{game.name}" gives the id {game.env_id}, which {other.name} has already. Choose another.'
            )
    return rivals


def register_built_in() -> None:
    for entry in built_in_games():
        BUNDLED[entry.name] = entry
        if isinstance(entry, Catalogued):
            GAMES[entry.name] = entry
            register_catalogued_env(entry)
        else:
            register(entry)
    register_mixed_env()


def find_game(name: GameSpec) -> Game:
    """A game by name or id, in any letter case; or by its description, as a dict or a TOML file.

    "file.py:name" and "module:name" import their source first.
    """
    if isinstance(name, Game):
        return name
    if isinstance(name, Mapping) or _is_toml(name):
        return _described(name)
    if names_several(name):
        raise InputError(f"{brief(name)} stands for several games, and here one is needed.")
    source, _, bare = str(name).rpartition(":")
    game = _lookup(bare)
    if source and (game is None or game.description):  # the source may replace a described game
        import_source(source)
        game = _lookup(bare)
    if game is None:
        raise unknown("game", bare, GAMES)
    return game


def bundled_game(name: str) -> Game | None:
    """What a name stands for in the files that ship with a game: never a description that a user has registered."""
    game = GAMES.get(name)
    return BUNDLED.get(name) or (game if game and not game.description else None)


def describe(game: GameSpec) -> dict[str, Any]:
    """A game's description, as a dict to change and `register`. It leaves out the keys at their defaults."""
    game = find_game(game)
    if game.described is None:
        raise InputError(f"{game.title} has no description: the language cannot say its rules.")
    description = game.described(game.options).description
    assert description is not None
    return description


def _is_toml(name: object) -> bool:
    return isinstance(name, str | os.PathLike) and os.fspath(name).lower().endswith(".toml")


def _described(source: Any) -> Game:
    if not isinstance(source, Mapping | str | os.PathLike):
        raise InputError(f"A description is a dict or the path of a TOML file, not {brief(source)}.")
    is_file = not isinstance(source, Mapping)
    game = described_game(source if isinstance(source, Mapping) else read_description(Path(os.path.expanduser(source))))  # noqa: PTH111
    with_own_code = {_plain(name) for name in _ADDRESSES if name in GAMES}
    if _plain(game.name) in with_own_code or game.name in (*SUITES, ALL, "solitaire"):
        place = f"{source}: " if is_file else ""
        raise InputError(f'{place}name = "{game.name}" is taken. Choose another, such as "my_{game.name}".')
    return game


def address_of(game: Game) -> str:
    """What `find_game` needs in a fresh process."""
    return _ADDRESSES.get(game.name, game.name)


def stored_form(game: Game) -> str | dict[str, Any]:
    """What `find_game` needs in any process and at any time: a game's description, or else its address."""
    return game.description or address_of(game)


def _lookup(name: str) -> Game | None:
    """A name or an id as it is registered comes before one that differs in letter case or punctuation."""
    if exact := GAMES.get(name.strip().lower()):
        return exact
    plain = _plain(name)
    alike = [entry for entry in GAMES.data.values() if plain in (_plain(entry.name), _plain(entry.env_id))]
    return GAMES[min(alike, key=lambda entry: name not in (entry.name, entry.env_id)).name] if alike else None


@lru_cache(maxsize=2**15)
def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
