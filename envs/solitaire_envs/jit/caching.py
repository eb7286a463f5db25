"""Keeping compiled code between runs, without ever running an outdated or a damaged copy.

Numba's own cache has no checksum, and its key depends on how Python loaded the source. So each compiled function
is one file here, named by everything that went into it, and it starts with a checksum of the rest.
"""

import contextlib
import hashlib
import logging
import os
import pickle
import re
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import sigutils
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from solitaire_envs.jit import linking
from solitaire_envs.jit.digests import source_digest

_CHECKSUM_BYTES = 16
_NUMBA_SETTINGS = "BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT"
_COMPILER = sys.version, numba.__version__, llvmlite.__version__, np.__version__, source_digest(linking.__name__)
_OUR_FILE = re.compile(r".+_[0-9a-f]{16}-[0-9a-f]{32}\..+")  # the code, its lock, or a draft of it
_SECONDS_KEPT = 14 * 24 * 3600


def folders() -> list[Path]:
    """Where compiled code is looked for. An image may hold it in a folder that its users can only read."""
    if chosen := numba.config.CACHE_DIR:
        return [Path(chosen, "solitaire-rl")]
    return [Path(__file__).with_name("__pycache__"), platformdirs.user_cache_path("solitaire-rl")]


def writable_folder() -> Path | None:
    """Where newly compiled code goes."""
    for folder in folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


@contextlib.contextmanager
def locked(name: str, seconds: float) -> Iterator[bool]:
    """Whether the lock was had within so many seconds. Some file systems have none. It ends with its process."""
    from filelock import FileLock  # slow to import

    is_ours = False
    with contextlib.ExitStack() as held:
        if folder := writable_folder():
            with contextlib.suppress(OSError):
                held.enter_context(FileLock(folder / f"{name}.lock", seconds, fallback_to_soft=False))
                is_ours = True
        yield is_ours


def is_stored(name: str) -> bool:
    return any(os.access(folder / name, os.R_OK) for folder in folders())


def _checksum(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=_CHECKSUM_BYTES).digest()


class CheckedCache(NullCache):
    """What stands in for the cache that `njit(cache=True)` would attach. The function's name must hold its digest.

    A cache only saves time, so a damaged file or a full disk costs a compilation and nothing more.
    """

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._name = function.__qualname__
        self._options = sorted(options.items())

    def file_name(self, signature: Any, codegen: Any) -> str:
        arguments = [str(argument) for argument in sigutils.normalize_signature(signature)[0]]
        settings = [getattr(numba.config, name) for name in _NUMBA_SETTINGS]
        key = repr((_COMPILER, settings, self._options, codegen.magic_tuple(), arguments))
        return f"{self._name}-{_checksum(key.encode()).hex()}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        name = self.file_name(signature, context.codegen())
        for folder in folders():
            if content := _read_checked(folder / name):
                with contextlib.suppress(ImportError, AttributeError):  # it names a module or a type that has moved
                    return CompileResult._rebuild(context, *pickle.loads(content))
        announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        folder = writable_folder()
        if folder is None or compiled.library.has_dynamic_globals:  # those are addresses in this process
            return
        with contextlib.suppress(OSError, pickle.PicklingError):
            _remove_outdated(folder)
            _write_checked(folder / self.file_name(signature, compiled.codegen), dumps(compiled._reduce()))


def _read_checked(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)  # it is in use
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if checksum == _checksum(content) else None


def _write_checked(path: Path, content: bytes) -> None:
    draft = path.with_name(f"{path.name}.{uuid.uuid4().hex}")
    try:
        draft.write_bytes(_checksum(content) + content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@cache
def _remove_outdated(folder: Path) -> None:
    """Remove what nobody has used since our code last changed, nor lately: other versions may share the folder."""
    sources = Path(__file__).parents[1].rglob("*.py")
    last_change = max((source.stat().st_mtime for source in sources), default=0)
    cutoff = min(last_change, time.time() - _SECONDS_KEPT)
    for path in folder.iterdir():
        with contextlib.suppress(OSError):
            status = path.stat()
            last_use = max(status.st_mtime, status.st_atime)
            if last_use < cutoff and _OUR_FILE.fullmatch(path.name):
                path.unlink()


@cache
def announce_compiling() -> None:
    """Explain the pause, once."""
    outlook = "Later starts reuse it."
    if writable_folder() is None:
        outlook = "No folder is writable, so every start does. Set NUMBA_CACHE_DIR to keep the result."
    logging.getLogger("solitaire_envs").warning(
        "solitaire-rl: compiling the game's code, which can take a minute. %s", outlook
    )
