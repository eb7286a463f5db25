"""Keeping compiled code between runs, without ever running an outdated or a damaged copy.

Numba's own cache has no checksum, and its key depends on how Python loaded the source. So each compiled function
is one file here, named by everything that went into it, and it starts with a checksum of the rest.
"""

import contextlib
import hashlib
import logging
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import sigutils
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.serialize import dumps

from solitaire_envs.jit import linking
from solitaire_envs.jit.digests import source_digest

_CHECKSUM_BYTES = 16
_LONGEST_WAIT = 600  # seconds, after which a process that holds a lock is taken to be suspended
_NUMBA_SETTINGS = "BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT"
_COMPILER = sys.version, numba.__version__, llvmlite.__version__, np.__version__, source_digest(linking.__name__)


class CachedDispatcher(CPUDispatcher):
    """What `njit(cache=True)` makes, with our cache. The function's name must hold its digest."""

    def __init__(self, function: Callable[..., Any], local_types: dict[str, Any], options: dict[str, Any]) -> None:
        super().__init__(function, local_types, options)
        try:
            self._cache = _CheckedCache(function, options)
        except RuntimeError:  # no folder is writable
            self._cache = _NoCache()

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, self._cache.claim(signature, self.targetctx.codegen()):
            return super().compile(signature)


def _checksum(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=_CHECKSUM_BYTES).digest()


class _CheckedCache(NullCache):
    """A cache only saves time, so a damaged file or a full disk costs a compilation and nothing more."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._name = function.__qualname__
        self._options = sorted(options.items())
        self._format = CompileResultCacheImpl(function)
        chosen = numba.config.CACHE_DIR
        self._folder = Path(chosen, "solitaire-rl") if chosen else Path(self._format.locator.get_cache_path())

    def _path(self, signature: Any, codegen: Any) -> Path:
        arguments = [str(argument) for argument in sigutils.normalize_signature(signature)[0]]
        settings = [getattr(numba.config, name) for name in _NUMBA_SETTINGS]
        key = repr((_COMPILER, settings, self._options, codegen.magic_tuple(), arguments))
        return self._folder / f"{self._name}-{_checksum(key.encode()).hex()}.nbc"

    @contextlib.contextmanager
    def claim(self, signature: Any, codegen: Any) -> Iterator[None]:
        """Wait while another process compiles the same. Where files cannot be locked, each compiles for itself."""
        path = self._path(signature, codegen)
        with contextlib.ExitStack() as held:
            with contextlib.suppress(OSError):
                if not path.exists():
                    from filelock import FileLock  # slow to import

                    held.enter_context(FileLock(path.with_suffix(".lock"), _LONGEST_WAIT, fallback_to_soft=False))
            yield

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        path = self._path(signature, context.codegen())
        with contextlib.suppress(OSError):
            stored = path.read_bytes()
            content = stored[_CHECKSUM_BYTES:]
            if stored[:_CHECKSUM_BYTES] == _checksum(content):
                with contextlib.suppress(OSError):
                    os.utime(path)  # it is in use
                with contextlib.suppress(ImportError, AttributeError):  # it names a module or a type that has moved
                    return self._format.rebuild(context, pickle.loads(content))
        _announce_compiling("Later starts reuse it.")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._format.check_cachable(compiled):
            return
        with contextlib.suppress(OSError, pickle.PicklingError):
            content = dumps(self._format.reduce(compiled))
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as drafts:
                draft = Path(drafts, "draft")
                draft.write_bytes(_checksum(content) + content)
                draft.replace(self._path(signature, compiled.codegen))


class _NoCache(NullCache):
    def claim(self, signature: Any, codegen: Any) -> contextlib.nullcontext[None]:
        return contextlib.nullcontext()

    def load_overload(self, signature: Any, context: Any) -> None:
        _announce_compiling("No folder is writable, so every start does. Set NUMBA_CACHE_DIR to keep the result.")


@cache
def _announce_compiling(outlook: str) -> None:
    """Explain the pause, once."""
    logging.getLogger("solitaire_envs").warning(
        "solitaire-rl: compiling the game's code, which can take half a minute. %s", outlook
    )
