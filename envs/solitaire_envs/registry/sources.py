"""Users' own files and modules: importing them, and remembering which of them registered a game."""

import importlib
import importlib.util
import inspect
import os
import sys
from pathlib import Path
from types import ModuleType

from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game

_ORIGINS: dict[str, list[list[str]]] = {}
_REGISTRARS: dict[str, ModuleType] = {}  # by origin
_RUNNING: list[ModuleType] = []  # the files that `import_source` has begun and not finished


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
