"""A digest of all the code and constants that go into a compiled function. It names the function in the cache."""

import contextlib
import enum
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

JITABLE: set[Callable[..., Any]] = set()
_SPELT_BY_REPR = int, float, complex, str, bytes, range, slice, enum.Enum, np.generic, np.dtype, numba.types.Type
_LIBRARIES = {"numba", "numpy", "llvmlite", *sys.stdlib_module_names}


def digest_of(function: Callable[..., Any]) -> str:
    """Changes with any code or constant that compiling `function` would freeze."""
    return hashlib.blake2b(b"\0".join(_ingredients(function, (), {})), digest_size=8).hexdigest()


def functions_in(function: Callable[..., Any]) -> set[FunctionType]:
    """It, and all that compiling it would compile."""
    visited: dict[Any, int] = {}
    list(_ingredients(function, (), visited))
    return {each for each in visited if isinstance(each, FunctionType)}


@cache
def source_digest(module_name: str) -> bytes:
    """Of a whole module, for code that runs in the compiler and so leaves no trace in the function compiled."""
    module: Any = sys.modules[module_name]
    return hashlib.blake2b(module.__loader__.get_data(module.__file__), digest_size=8).digest()


def _ingredients(value: Any, names: tuple[str, ...], visited: dict[Any, int]) -> Iterator[bytes]:
    """`names` are those that the code at hand uses: any of them may be looked up in a module."""
    parts: Any = ()
    if isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape)).encode() + value.tobytes()
    elif isinstance(value, tuple):
        yield repr((len(value), getattr(value, "_fields", ()))).encode()
        parts = value
    elif isinstance(value, frozenset):
        yield repr(sorted(map(repr, value))).encode()
    elif value is None or isinstance(value, _SPELT_BY_REPR):
        yield repr(value).encode()
    elif isinstance(value, enum.EnumType):
        parts = value.__members__.items()
    elif isinstance(value, type):  # such as np.int8, or a named tuple
        parts = value.__name__, getattr(value, "_fields", ()), *getattr(value, "_field_defaults", {}).items()
    elif isinstance(value, CodeType):
        yield value.co_code + value.co_exceptiontable
        parameters = value.co_varnames[: value.co_argcount + value.co_kwonlyargcount]
        parts = parameters, value.co_names, value.co_consts
    elif isinstance(value, ModuleType):
        if not _is_library(value.__name__) and (value, names) not in visited:
            visited[value, names] = len(visited)
            parts = [vars(value)[name] for name in names if name in vars(value)]
    elif hasattr(value, "machine_code"):
        yield value.__name__.encode() + value.machine_code
    elif isinstance(value, FunctionType):
        yield from _function_ingredients(value, visited)
    elif hasattr(value, "__wrapped__"):  # by @njit, @vectorize or @intrinsic
        yield repr((sorted(getattr(value, "targetoptions", {}).items()), getattr(value, "locals", None))).encode()
        yield from _function_ingredients(value.__wrapped__, visited, as_written=True)
    elif callable(value):
        yield getattr(value, "__name__", "").encode()
    for part in parts:
        yield from _ingredients(part, names, visited)


def _function_ingredients(function: Any, visited: dict[Any, int], as_written: bool = False) -> Iterator[bytes]:
    is_driver = not visited
    yield getattr(function, "__name__", "").encode()
    if function in visited:
        yield str(visited[function]).encode()  # which one, for closures share their names
        return
    if not isinstance(function, FunctionType) or _is_library(function.__module__):
        return
    visited[function] = len(visited)
    if not (as_written or is_driver or function in JITABLE):  # an @overload in its file may stand in for it
        with contextlib.suppress(OSError):
            yield Path(function.__code__.co_filename).read_bytes()
    names = _names_in(function.__code__)
    used = [cell.cell_contents for cell in function.__closure__ or ()]
    used += [function.__globals__[name] for name in names if name in function.__globals__]
    defaults = function.__defaults__, *(function.__kwdefaults__ or {}).items()
    yield from _ingredients((function.__code__, defaults, *used), names, visited)


def _names_in(code: CodeType) -> tuple[str, ...]:
    """Those of its inner functions too."""
    return sum((_names_in(inner) for inner in code.co_consts if inspect.iscode(inner)), code.co_names)


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES
