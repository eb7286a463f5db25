"""Importing users' files, each beside the modules of its own folder.

Python keeps one module for each name. Yet `v1/policy.py` and `v2/policy.py` may each `import model`, and mean their
own. So the code of a `Folder` runs with its own modules in `sys.modules`, and with those of other folders put away.
"""

import importlib
import importlib.util
import inspect
import itertools
import os
import pkgutil
import sys
import sysconfig
import threading
from collections.abc import Iterable
from importlib.machinery import NamespaceLoader, PathFinder
from pathlib import Path
from types import ModuleType

from solitaire_envs.core.errors import InputError

_OUR_PACKAGES = ("solitaire_envs", "solitaire_agents")
_RUN_AS = "_user_"  # the start of the module name of a file that is run by its path
_INSTALLED = {"site-packages", "dist-packages"}
_STANDARD_LIBRARY = [sysconfig.get_path("stdlib"), str(Path(sysconfig.get_path("stdlib"), "lib-dynload"))]

_FOLDERS: dict[Path, "Folder"] = {}
_REGISTRARS: dict[str, ModuleType] = {}  # the modules that have registered something, by origin
_RUNNING: list[ModuleType] = []  # the files that `import_source` has begun and not finished
_LOCK = threading.Lock()


class Folder:
    """A folder of a user's code. Within `with folder:`, imports find what they would find for a script in it.

    Afterwards its modules stay in `sys.modules`, so that pickle finds them, unless their names mean something else.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.modules: dict[str, ModuleType] = {}
        """Those that its code has imported from `_roots`."""
        self._roots = [str(path)]  # the folder, and what its code has put on `sys.path`
        self._lent: list[str] = []  # the roots that are on `sys.path` only because of this folder
        self._names: set[str] = set()  # of the modules and packages that lie in it
        self._subfolders: set[str] = set()  # which are packages only if nothing else has their names
        self._private: set[str] = set()  # the names of its modules that mean something else outside
        self._harmless: dict[str, ModuleType] = {}  # see `_is_namesake`
        self._entries = 0  # threads may be inside at once

    @staticmethod
    def at(path: Path) -> "Folder":
        """The one for this path, with the files that it holds now."""
        folder = _FOLDERS.setdefault(path, Folder(path))
        names = {module.name for module in pkgutil.iter_modules([str(path)])}
        folder._names = names - sys.stdlib_module_names - {*_OUR_PACKAGES, "__main__"}
        folder._subfolders = set(next(os.walk(path), ("", [], []))[1])
        folder._harmless.clear()
        return folder

    def imported(self) -> list[Path]:
        """The files and folders within it that have been imported as modules and packages."""
        roots = {self.path, *map(real_path, self._roots)}
        with self:
            places = [_place_of(module) for name, module in sys.modules.copy().items() if "." not in name]
        ours = [place for place in places if place and place.parent in roots and place.name not in _OUR_PACKAGES]
        return [place for place in ours if place.is_relative_to(self.path)]

    def __enter__(self) -> None:
        with _LOCK:
            self._entries += 1
            if self._entries == 1:
                self._move_in()

    def __exit__(self, *_: object) -> None:
        with _LOCK:
            self._entries -= 1
            if self._entries == 0:
                self._move_out()

    def _move_in(self) -> None:
        others = [folder for folder in _FOLDERS.values() if folder is not self]
        foreign = {name for folder in others for name in folder._on_show()} | self._namesakes()
        self._put_away = {name: sys.modules.pop(name) for name in foreign}
        sys.modules.update(self.modules)
        self._imported_before = len(sys.modules)
        self._path_outside = sys.path.copy()
        theirs = {root for folder in others for root in folder._lent}
        self._path_inside = [*_STANDARD_LIBRARY, *self._roots, *(entry for entry in sys.path if entry not in theirs)]
        sys.path[:] = self._path_inside

    def _move_out(self) -> None:
        added = [] if sys.path == self._path_inside else [each for each in sys.path if each not in self._path_inside]
        self._roots += [entry for entry in added if not _is_installed(entry)]  # a library may add its own
        missing = [entry for entry in dict.fromkeys([*self._roots, *added]) if entry not in self._path_outside]
        self._lent += [entry for entry in missing if entry in self._roots]
        if len(sys.modules) != self._imported_before:
            self._adopt_new_modules()
        sys.path[:] = self._path_outside + missing
        for name in self._private:
            sys.modules.pop(name, None)
        sys.modules.update(self._put_away)

    def _on_show(self) -> list[str]:
        """Its modules that are in `sys.modules`. One that has registered something stays, as it can run only once."""
        shown = [name for name, module in self.modules.items() if sys.modules.get(name) is module]
        return [name for name in shown if self.modules[name] not in _REGISTRARS.values()]

    def _namesakes(self) -> set[str]:
        """The modules from elsewhere that have the name of one in this folder, with their submodules."""
        tops = {name for name in self._names | self._subfolders if name in sys.modules and self._is_namesake(name)}
        return {name for name in sys.modules.copy() if _top(name) in tops} if tops else set()

    def _is_namesake(self, name: str) -> bool:
        """This is asked at each move of a policy, so a module that is none is remembered."""
        module = sys.modules[name]
        if module is self.modules.get(name) or module is self._harmless.get(name):
            return False
        if (name in self._names or _is_plain_folder(module)) and _root_of(module) != self.path:
            return True
        self._harmless[name] = module
        return False

    def _adopt_new_modules(self) -> None:
        loaded = sys.modules.copy()
        roots = set(map(real_path, self._roots))
        new = set(map(_top, itertools.islice(loaded, self._imported_before, None)))
        tops = {top for top in new if _root_of(loaded.get(top)) in roots}
        lent = lent_paths()
        outside = [entry for entry in self._path_outside if entry not in lent]
        for top in tops:
            rival = PathFinder.find_spec(top, outside)
            if rival and _root_of(rival) in roots:
                continue  # the rest of the program imports the very same file, so it is no folder's own
            own = {name: module for name, module in loaded.items() if _top(name) == top}
            for module in filter(_is_plain_folder, own.values()):
                module.__path__ = list(module.__path__)  # or it would follow `sys.path` into other folders
            self.modules |= own
            if rival or top in self._put_away:
                self._private |= own.keys()


def lent_paths() -> set[str]:
    """The entries that are on `sys.path` only for the sake of users' folders."""
    return {root for folder in _FOLDERS.values() for root in folder._lent}


def _is_plain_folder(module: object) -> bool:
    """Whether it is a user's package that has no __init__.py."""
    loader = getattr(inspect.getattr_static(module, "__spec__", None), "loader", None)
    return isinstance(loader, NamespaceLoader) and not _is_installed(str(_place_of(module)))


def _top(name: str) -> str:
    return name.partition(".")[0]


def _is_installed(entry: str) -> bool:
    return not _INSTALLED.isdisjoint(Path(entry).parts)


def _place_of(module: object) -> Path | None:
    """The file of a top-level module, or the folder of a package. A spec will do for the module."""
    spec = inspect.getattr_static(module, "__spec__", module)  # any other look would wake a lazy module
    folders = inspect.getattr_static(module, "__path__", None) or getattr(spec, "submodule_search_locations", None)
    place = next(iter(folders), None) if isinstance(folders, Iterable) else None
    place = place or getattr(spec, "origin", None)
    return real_path(Path(place).parent) / Path(place).name if isinstance(place, str) and os.sep in place else None


def _root_of(module: object) -> Path | None:
    """The entry of `sys.path` in which it was found."""
    place = _place_of(module)
    return place and place.parent


def home_of(value: object) -> tuple[Path, str, str | None] | None:
    """The folder, module and name of a class or function that a user's file has imported. A module has no name."""
    is_module = isinstance(value, ModuleType)
    name = getattr(value, "__name__" if is_module else "__module__", None)
    attribute = None if is_module else getattr(value, "__qualname__", "")
    for folder in _FOLDERS.values():
        module = folder.modules.get(str(name))
        if module is None or module.__name__.startswith(_RUN_AS):
            continue
        if (module if attribute is None else vars(module).get(attribute)) is value:
            return folder.path, module.__name__, attribute
    return None


def is_file_name(source: str) -> bool:
    """Whether a source is a .py file, and not the name of a module."""
    return source.lower().endswith(".py")


def folder_of(source: str) -> Folder:
    """A file's own folder. For the name of a module, the working folder."""
    return Folder.at(real_path(source).parent if is_file_name(source) else Path.cwd())


def import_source(source: str, folder: Folder | None = None) -> ModuleType:
    """Import a user's module by name, or a .py file by path, beside the files in its folder."""
    if is_file_name(source) and not os.path.isfile(real_path(source)):  # noqa: PTH113 (Path's raises on a long name)
        raise InputError(f"There is no file {source}.")
    try:
        with folder or folder_of(source):
            return _run_file(real_path(source)) if is_file_name(source) else importlib.import_module(source)
    except Exception as error:
        raise InputError(f"Importing {source} failed: {type(error).__name__}: {error}") from error


def real_path(name: str | os.PathLike[str]) -> Path:
    """Unlike pathlib's methods, this does not raise for an unknown `~user` or a loop of links."""
    return Path(os.path.realpath(os.path.expanduser(name)))  # noqa: PTH111


def _run_file(path: Path) -> ModuleType:
    """A file is run anew, so that an edit takes effect; unless it registered something, which can happen only once."""
    if str(path) in _REGISTRARS:
        return _REGISTRARS[str(path)]
    spec = importlib.util.spec_from_file_location(_RUN_AS + path.stem, path)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = _FOLDERS[path.parent].modules[spec.name] = module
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


def registrars(*parts: object) -> list[str]:
    """Note the user's code that is registering these parts, and return it as `import_source` takes it.

    That is the modules in which the functions among `parts` are written, and the file that `import_source` is running.
    """
    functions = filter(inspect.isfunction, (inspect.unwrap(part) for part in parts if callable(part)))
    modules = [sys.modules.get(function.__module__) for function in functions] + _RUNNING[-1:]
    origins = {origin: module for module in modules if module and (origin := _origin_of(module))}
    _REGISTRARS.update(origins)
    return list(origins)


def _origin_of(module: ModuleType) -> str | None:
    """None for our own modules, and for a notebook, which has no file."""
    path = getattr(module, "__file__", None) or ""
    if _top(module.__name__) in _OUR_PACKAGES or not os.path.isfile(path):  # noqa: PTH113
        return None
    return module.__spec__.name if module.__spec__ and module.__package__ else os.path.realpath(path)
