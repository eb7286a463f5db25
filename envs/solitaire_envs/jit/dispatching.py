"""What happens at a driver's first call: it is loaded, or else one of the processes that need it compiles it."""

import contextlib
import gc
import itertools
import secrets
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

from numba.core.bytecode import FunctionIdentity
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from solitaire_envs.jit.caching import CheckedCache, announce_compiling, is_stored, locked

_LONGEST_WAIT = 600  # seconds, after which the process that holds a lock is taken to be suspended
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class Part(NamedTuple):
    """A driver for some types of argument, which is one file of the cache."""

    driver: "Driver"
    signature: Any
    file_name: str

    def is_cached(self) -> bool:
        return is_stored(self.file_name)

    def claim(self, seconds: float) -> contextlib.AbstractContextManager[bool]:
        """Wait so long while another process compiles it. Gives whether the others now wait for us."""
        return locked(self.file_name, seconds)

    def load_or_compile(self) -> Any:
        # Numba tells functions of one name apart by a count, which starts at 1 in every process. Two closures from
        # two processes could then get one symbol, and a process that loaded both would run the first for the second.
        FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))
        with _collecting_rarely():
            return CPUDispatcher.compile(self.driver, self.signature)


OnMiss: TypeAlias = Callable[[Part], Callable[..., Any] | None]
_handlers: list[OnMiss] = []


@contextlib.contextmanager
def on_miss(handler: OnMiss) -> Iterator[None]:
    """Tell the outermost `handler` of each part that the cache lacks. It may return a function to call in its place."""
    _handlers.append(handler)
    try:
        yield
    finally:
        _handlers.remove(handler)


class Driver(CPUDispatcher):
    """What `njit(cache=True)` makes, with our cache."""

    def __init__(self, function: Callable[..., Any], local_types: dict[str, Any], options: dict[str, Any]) -> None:
        super().__init__(function, local_types, options)
        self._cache = CheckedCache(function, options)

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock:
            part = Part(self, signature, self._cache.file_name(signature, self.targetctx.codegen()))
            if part.is_cached():
                return part.load_or_compile()
            if _handlers and (stand_in := _handlers[0](part)):
                return stand_in
            announce_compiling()
            with part.claim(_LONGEST_WAIT):
                return part.load_or_compile()


@contextlib.contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Numba makes millions of objects that live on, and the garbage collector would walk them again and again."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
