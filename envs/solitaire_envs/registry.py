"""The games that this process knows, by name and by Gymnasium id."""

import copyreg
import importlib
import importlib.util
import inspect
import os
import re
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

import gymnasium as gym

from solitaire_envs.core.errors import InputError, brief, unknown
from solitaire_envs.core.game import Game
from solitaire_envs.games import built_in_games
from solitaire_envs.games.building.description import read_description
from solitaire_envs.games.building.game import described_game
from solitaire_envs.games.building.invention import invent

GameSpec: TypeAlias = Game | str | os.PathLike[str] | Mapping[str, Any]

ALL = "all"
SUITES = {
    "seen": (
        *("klondike", "freecell", "spider", "spider_two_suits", "spider_one_suit", "will_o_the_wisp", "mrs_mop"),
        *("scorpion", "yukon", "forty_thieves", "lucas", "indian", "limited", "gypsy", "easthaven", "westcliff"),
        *("bakers_game", "eight_off", "beleaguered_castle", "streets_and_alleys"),
    ),
    "unseen": (
        *("spiderette", "simple_simon", "wasp", "russian_solitaire", "rank_and_file", "streets", "whitehead"),
        *("thumb_and_pouch", "seahaven_towers", "somerset"),
    ),
}
MOST_GAMES = 10_000
_INVENTED = re.compile(r"invented:(?P<count>\d{1,9})")  # the games that `invent` makes of the first seeds

# The env checks the order of calls itself, and the tests run the checker. Each wrapper costs time.
_UNWRAPPED: dict[str, Any] = {"order_enforce": False, "disable_env_checker": True}

GAMES: dict[str, Game] = {}
_BUNDLED: dict[str, Game] = {}
_ORIGINS: dict[str, list[list[str]]] = {}
_ADDRESSES: dict[str, str] = {}
_REGISTRARS: dict[str, ModuleType] = {}  # by origin
_RUNNING: list[ModuleType] = []  # the files that `import_source` has begun and not finished


def register(game: Game | Mapping[str, Any] | str | os.PathLike[str]) -> None:
    """Make a game known to `gym.make`, `gym.make_vec`, the agents and the command line.

    It is a description, as a dict or the path of a TOML file; or a `Game`. It replaces a described game of its name.
    """
    if not isinstance(game, Game):
        game = _described(game)
    if missing := {"features", "cards"} - set(game.encodings):
        raise InputError(f"{game.title} needs the encoding {missing.pop()!r}.")
    if (replaced := _lookup(game.name)) and replaced.description:
        del GAMES[replaced.name]
        gym.registry.pop(replaced.env_id, None)
    if game.name in GAMES or game.env_id in gym.registry:
        raise InputError(f"The name {game.name!r} or the id {game.env_id!r} is already registered.")
    GAMES[game.name] = game
    if not game.description:
        note_origin(game, game.read, game.write, game.rules.play)
        _ADDRESSES[game.name] = ":".join([*origins_of(game)[-1][:1], game.name])
    gym.register(
        game.env_id,
        entry_point="solitaire_envs.env:SolitaireEnv",
        vector_entry_point="solitaire_envs.vector:SolitaireVectorEnv",
        max_episode_steps=game.max_steps,
        kwargs={"game": stored_form(game)},
        **_UNWRAPPED,
    )


def register_built_in() -> None:
    for game in built_in_games():
        register(game)
        _BUNDLED[game.name] = game
    gym.register(
        "Solitaire-v0",
        entry_point="solitaire_envs.env:MixedEnv",
        vector_entry_point="solitaire_envs.vector:MixedVectorEnv",
        **_UNWRAPPED,
    )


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


def names_several(spec: object) -> bool:
    """Whether `spec` is a list of games, a suite or `all`, and not one game."""
    if isinstance(spec, str):
        word = spec.strip().lower()
        is_list = "," in spec and not any(map(os.path.isfile, (spec, spec.rpartition(":")[0])))  # a path may hold one
        return word in (*SUITES, ALL) or bool(_INVENTED.fullmatch(word)) or is_list
    return isinstance(spec, Sequence)


def find_games(spec: Any) -> list[Game]:
    """The games of a suite, of `all`, or of a list, whose entries a string parts by commas. Each game counts once."""
    games = list(dict.fromkeys(_listed_games(spec)))
    if not 1 <= len(games) <= MOST_GAMES:
        raise InputError(f"A list of games holds from 1 to {MOST_GAMES:,}, not {len(games):,}.")
    for name, count in Counter(game.name for game in games).items():
        if count > 1:
            raise InputError(f"The list holds {count} different games with the name {name!r}. Give each its own name.")
    return games


def _listed_games(spec: Any) -> list[Game]:
    if not names_several(spec):
        return [find_game(spec)]
    if not isinstance(spec, str):
        if len(spec) > MOST_GAMES:
            raise InputError(f"A list of games holds at most {MOST_GAMES:,}, not {len(spec):,}.")
        return [game for entry in spec for game in _listed_games(entry)]
    word = spec.strip().lower()
    if invented := _INVENTED.fullmatch(word):
        return _listed_games([invent(seed) for seed in range(min(int(invented["count"]), MOST_GAMES + 1))])
    if word in SUITES:
        return [_BUNDLED[name] for name in SUITES[word]]  # a benchmark, whatever users have registered
    return (
        list(GAMES.values())
        if word == ALL
        else _listed_games([part.strip() for part in spec.split(",") if part.strip()])
    )


def describe(game: GameSpec) -> dict[str, Any]:
    """A building game's description, as a dict to change and `register`. It leaves out the keys at their defaults.

    That of FreeCell has neither Microsoft's deals nor automatic play, for which there are no keys.
    """
    game = find_game(game)
    if game.described is None:
        raise InputError(f"{game.title} is not a building game, so it has no description.")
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
    namesake = _lookup(game.name)
    if (namesake and not namesake.description) or game.name in (*SUITES, ALL, "solitaire"):
        place = f"{source}: " if is_file else ""
        raise InputError(f'{place}name = "{game.name}" is taken. Choose another, such as "my_{game.name}".')
    return game


def note_origin(game: Game, *parts: object) -> None:
    """Remember the user's code that has registered this game, or something about it, so that workers can import it.

    That is the modules in which the functions among `parts` are written, and the file that `import_source` is running.
    """
    functions = filter(inspect.isfunction, (inspect.unwrap(part) for part in parts if callable(part)))
    modules = [sys.modules.get(function.__module__) for function in functions] + _RUNNING[-1:]
    origins = {origin: module for module in modules if module and (origin := _origin_of(module))}
    _ORIGINS.setdefault(game.name, []).append(list(origins))
    _REGISTRARS.update(origins)


def _origin_of(module: ModuleType) -> str | None:
    """What `import_source` takes. None for our own modules, and for a notebook, which has no file."""
    path = getattr(module, "__file__", None) or ""
    if module.__name__.partition(".")[0] in ("solitaire_envs", "solitaire_agents") or not os.path.isfile(path):  # noqa: PTH113
        return None
    return module.__spec__.name if module.__spec__ and module.__package__ else os.path.realpath(path)


def origins_of(game: Game) -> list[list[str]]:
    """The users' files or modules behind each registration: the game's, and then its strategy's."""
    return [] if game.description else _ORIGINS.get(game.name, [])


def address_of(game: Game) -> str:
    """What `find_game` needs in a fresh process."""
    return _ADDRESSES.get(game.name, game.name)


def stored_form(game: Game) -> str | dict[str, Any]:
    """What `find_game` needs in any process and at any time: a game's description, or else its address."""
    return game.description or address_of(game)


# A game is pickled by name, so that a worker imports it instead of copying its code.
copyreg.pickle(Game, lambda game: (find_game, (address_of(game),)))


def import_source(source: str) -> ModuleType:
    """Import a user's module by name, or a .py file by path, beside the files in its folder."""
    path = real_path(source)
    is_file = path.suffix.lower() == ".py"
    if is_file and not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name)
        raise InputError(f"There is no file {source}.")
    if (folder := str(path.parent if is_file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        return _run_file(path) if is_file else importlib.import_module(source)
    except Exception as error:
        raise InputError(f"Importing {source} failed: {type(error).__name__}: {error}") from error


def real_path(name: str | os.PathLike[str]) -> Path:
    """Unlike pathlib's methods, this does not raise for an unknown `~user` or a loop of links."""
    return Path(os.path.realpath(os.path.expanduser(name)))  # noqa: PTH111


def _run_file(path: Path) -> ModuleType:
    """A file is run anew, so that an edit takes effect; unless it registered something, which can happen only once."""
    if str(path) in _REGISTRARS:
        return _REGISTRARS[str(path)]
    spec = importlib.util.spec_from_file_location(f"_user_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    _RUNNING.append(module)
    try:
        spec.loader.exec_module(module)
    finally:
        _RUNNING.pop()
    if str(path) in _REGISTRARS and path.stem.isidentifier():
        by_name = importlib.util.find_spec(path.stem) if path.stem not in sys.modules else None
        if by_name and real_path(by_name.origin or "") == path:
            sys.modules[path.stem] = module  # for a neighbour that imports it
    return module


def _lookup(name: str) -> Game | None:
    def plain(text: str) -> str:
        return "".join(filter(str.isalnum, text.lower()))

    return next((g for g in GAMES.values() if plain(name) in (plain(g.name), plain(g.env_id))), None)
