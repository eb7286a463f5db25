"""Users' code on its way to a worker.

A worker imports a `file.py:name` for itself, because a policy may hold what no pickle can, such as a lock or a client.
For a worker on another disk, those files travel with the work, and so do the modules beside them.
"""

import atexit
import hashlib
import io
import pickle
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, TypeAlias

import cloudpickle

from solitaire_envs.core.errors import InputError, brief, unknown
from solitaire_envs.core.game import Game
from solitaire_envs.core.user_code import Folder, folder_of, home_of, import_source, is_file_name, real_path
from solitaire_envs.registry import find_game, origins_of

_MOST_BYTES = 2**29

Contents: TypeAlias = dict[Path, bytes]
"""Files by their paths within a folder."""

_COPIES: dict[Path, Path] = {}  # on a worker: where it has put the files of each of the caller's folders


class Package(NamedTuple):
    """Work for another process."""

    pickled: bytes
    code: list["UserCode"]
    """What unpickling imports."""

    def with_its_files(self) -> bytes:
        """A pickle of the same work, for a worker that may not share this disk."""
        files = {(each.folder.path, file) for each in self.code for file in each.files()}
        if sum(file.stat().st_size for _, file in files) > _MOST_BYTES:
            raise InputError(f"Your code's packages hold over {_MOST_BYTES >> 20} MiB, too much to send to workers.")
        folders: dict[Path, Contents] = {}
        for folder, file in files:
            folders.setdefault(folder, {})[file.relative_to(folder)] = file.read_bytes()
        return pickle.dumps(_WithFiles(folders, self.pickled))


class _WithFiles(NamedTuple):
    folders: dict[Path, Contents]
    pickled: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, tuple(self)


def _unpacked(folders: dict[Path, Contents], pickled: bytes) -> Any:
    """On a worker: copy each folder that is not here as the caller has it."""
    for folder, contents in folders.items():
        _COPIES.pop(folder, None)
        if any(_digest_of(folder / name) != _digest(content) for name, content in contents.items()):
            copy = _COPIES[folder] = real_path(tempfile.mkdtemp())
            atexit.register(shutil.rmtree, copy, ignore_errors=True)
            for name, content in contents.items():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                (copy / name).write_bytes(content)
    return pickle.loads(pickled)


class UserCode:
    """A user's file or module, imported. It pickles as its address."""

    def __init__(self, source: str, folder: Folder | None = None) -> None:
        self._source = str(real_path(source)) if is_file_name(source) else source
        self.folder = folder or folder_of(source)
        """Run the code within it, so that its imports find their own modules."""
        self._module = import_source(source, self.folder)
        self._digest = _digest_of(Path(self._source)) if is_file_name(source) else None
        if self._digest:  # no other process could import its classes by their module's name
            cloudpickle.register_pickle_by_value(self._module)

    def find(self, name: str) -> Any:
        """What the file or module calls `name`."""
        if not hasattr(self._module, name):
            names = [each for each, value in vars(self._module).items() if callable(value) or hasattr(value, "start")]
            raise unknown(f"name in {Path(self._source).name}", name, names)
        return getattr(self._module, name)

    def files(self) -> Iterator[Path]:
        """The file, and the modules and packages in its folder that have been imported."""
        if self._digest:
            yield Path(self._source)
        for place in self.folder.imported():
            if place.is_dir():
                pattern = "*" if (place / "__init__.py").is_file() else "*.py"  # only a real package takes its data
                yield from (file for file in place.rglob(pattern) if file.is_file() and file.suffix != ".pyc")
            else:
                yield place

    def __reduce__(self) -> tuple[Any, ...]:
        return _imported, (self._source, self._digest, self.folder.path)


def _imported(source: str, digest: str | None, folder: Path) -> UserCode:
    """On a worker: the caller's code, or the copy of it."""
    folder = _COPIES.get(folder, folder)
    if digest is None:
        return UserCode(source, Folder.at(folder))
    if _digest_of(file := folder / Path(source).name) != digest:
        raise InputError(f"A worker cannot find {source} as it was loaded: it has changed since.")
    return UserCode(str(file))


def _digest_of(path: Path) -> str | None:
    return _digest(path.read_bytes()) if path.is_file() else None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def split_address(what: str, address: Any) -> tuple[str, str]:
    """The source and the name in `file.py:name` or `module:name`."""
    if not (parts := re.fullmatch(r"(.+):(\w+)", address) if isinstance(address, str) else None):
        raise InputError(f"{what} must be named as file.py:name or module:name, not {brief(address)}.")
    return parts[1], parts[2]


def pack(work: Any) -> Package:
    """Pickle `work`. A user's game takes along the code that registers it and its strategy."""
    pickled = io.BytesIO()
    packer = _Packer(pickled)
    packer.dump(work)
    return Package(pickled.getvalue(), packer.code)


class _Packer(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.code: list[UserCode] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, UserCode):
            self.code.append(value)
        if isinstance(value, Game) and any(origins := origins_of(value)):
            code = [UserCode(origin) for registration in origins for origin in registration]
            return _game_among, (code, value.name, len(origins))
        if isinstance(value, ModuleType | type | FunctionType) and (home := home_of(value)):
            return _found_at, home  # its name alone might lead to another folder's module
        return super().reducer_override(value)


def _found_at(folder: Path, module: str, name: str | None) -> Any:
    imported = import_source(module, Folder.at(_COPIES.get(folder, folder)))
    return imported if name is None else getattr(imported, name)


def _game_among(imported: list[UserCode], name: str, registrations: int) -> Game:
    game = find_game(name)
    if len(origins_of(game)) < registrations:
        raise InputError(
            f"A worker cannot find the strategy of {name}. Name the file that registers it: file.py:{name}"
        )
    return game
