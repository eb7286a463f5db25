"""How plain functions become machine code.

Rules are `jitable`: ordinary Python that compiled code can also call. A `driver` is an entry point,
usually a closure over one game's rules. Drivers allocate nothing, which lets Numba drop its reference
counting, so callers pass in every buffer. `NUMBA_DISABLE_JIT=1` runs all of it under a debugger.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numba
import numpy as np

from solitaire_envs.jit.digests import JITABLE, digest_of
from solitaire_envs.jit.dispatching import Driver
from solitaire_envs.jit.linking import register_callee

Array: TypeAlias = np.ndarray[Any, Any]
Record: TypeAlias = Any
"""One element of a structured array. Its fields are attributes, and it is passed by reference."""

F = TypeVar("F", bound=Callable[..., Any])

# Nothing calls our functions from C, and that wrapper would optimise each of them a second time.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_DRIVER_OPTIONS = _OPTIONS | {"nopython": True, "nogil": True, "_nrt": False}


def jitable(function: F) -> F:
    """Let compiled code call `function`, which stays callable from Python."""
    JITABLE.add(function)
    register_callee(function, True, _OPTIONS)
    return function


def subroutine(function: F) -> F:
    """`jitable` for a large function with several callers, which would compile slowly if each had its own copy."""
    JITABLE.add(function)
    register_callee(function, False, _OPTIONS)
    return function


def driver(function: F) -> F:
    """Compile `function` at its first call, or load it from the cache. It releases the GIL."""
    if numba.config.DISABLE_JIT:
        return function
    # Numba's cache notices edits to the driver's own file only. The name covers all that it calls.
    function.__qualname__ = f"{function.__name__}_{digest_of(function)}"
    return Driver(function, {}, _DRIVER_OPTIONS)


def records(count: int, dtype: np.dtype[Any]) -> Array:
    """`count` zeroed records whose fields are attributes in Python, as they are in compiled code."""
    return np.zeros(count, dtype)


def record_type(**fields: Any) -> np.dtype[Any]:
    """A structured dtype from `name=type` and `name=(type, shape)` fields. Put nested records first."""
    layout = np.dtype(list(fields.items()), align=True)
    last_type, last_offset = layout.fields[layout.names[-1]][:2]  # type: ignore[index]
    if slack := -(last_offset + last_type.itemsize) % 8:
        return record_type(**fields, slack=(np.int8, slack))  # Numba cannot nest a record that ends in a gap
    return np.dtype((np.record, layout))
