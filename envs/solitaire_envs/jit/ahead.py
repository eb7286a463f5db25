"""Compiling on the other cores what a job will need later.

Numba compiles a driver at its first call, since only then does it know the arguments' types. So a job compiles its
drivers one after the other. An *assistant* is a process that *rehearses* the job: it runs the drivers as plain Python
for a moment, notes them, and throws the results away. It then compiles the largest into the cache, where the job finds
them. The job never depends on an assistant, and compiles for itself whatever it does not find.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from types import FunctionType
from typing import Any, Generic, TypeAlias, TypeVar

import cloudpickle

from solitaire_envs.jit.caching import locked
from solitaire_envs.jit.digests import functions_in
from solitaire_envs.jit.dispatching import Part, on_miss

Rehearsal: TypeAlias = Callable[[], object]
"""A small job that calls the drivers of a large one. It must run no user's code, and have no effect."""

Result = TypeVar("Result")

_SECONDS_OF_PLAIN_PYTHON = 0.1  # in one rehearsal
# A fresh interpreter, which unlike those of `multiprocessing` does not import the user's script.
_ASSISTANT = [sys.executable, "-P", "-c", f"from {__name__} import assist; assist()"]


class CompilingAhead(Generic[Result]):
    """A function that starts assistants as soon as it has something to compile. It can be sent to workers."""

    def __init__(self, function: Callable[..., Result], rehearsals: Sequence[Rehearsal]) -> None:
        self._function = function
        self._rehearsals = rehearsals

    def __call__(self, *arguments: Any) -> Result:
        with on_miss(self._start_assistants):
            return self._function(*arguments)

    def _start_assistants(self, missing: Part) -> None:
        from loky import cpu_count  # which knows a container's limit

        rehearsals, self._rehearsals = self._rehearsals, ()
        for core in range(min(cpu_count() - 1, len(rehearsals))):
            threading.Thread(target=_employ_assistant, args=(core, cloudpickle.dumps(rehearsals)), daemon=True).start()


def _employ_assistant(core: int, rehearsals: bytes) -> None:
    """The lock keeps many jobs that start at once to one assistant for each core."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with locked(f"assistant-{core}", seconds=0) as is_ours, contextlib.suppress(OSError):
        if is_ours:
            with subprocess.Popen(_ASSISTANT, env=environment, **pipes) as assistant:
                assert assistant.stdin is not None
                assistant.stdin.write(rehearsals)
                assistant.stdin.flush()
                assistant.wait()


# The rest runs in an assistant.


def assist() -> None:
    """Compile for the rehearsals on standard input, until that closes because the job has ended."""
    rehearsals = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_the_job, daemon=True).start()
    functions = {part: functions_in(part.driver.py_func) for each in rehearsals for part in _rehearse(each)}
    left_to_others = set(functions)
    for part in sorted(functions, key=lambda part: _size(functions[part]), reverse=True):
        left_to_others.remove(part)
        # Whoever has compiled most of its functions for another driver will finish it sooner.
        kin = [other for other in left_to_others if _is_mostly_among(functions[part], functions[other])]
        if any(map(_is_taken, kin)) or not _compile(part):
            left_to_others.add(part)


def _end_with_the_job() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _size(functions: Iterable[FunctionType]) -> int:
    return sum(len(function.__code__.co_code) for function in functions)


def _is_mostly_among(functions: set[FunctionType], others: set[FunctionType]) -> bool:
    return _size(functions & others) > _size(functions - others)


def _is_taken(part: Part) -> bool:
    with part.claim(seconds=0) as is_ours:
        return not is_ours or part.is_cached()


def _compile(part: Part) -> bool:
    """Unless another process does so, or has."""
    with part.claim(seconds=0) as is_ours:
        if not is_ours or part.is_cached():
            return False
        part.load_or_compile()
        return True


class _TimeIsUp(BaseException):
    pass


def _rehearse(rehearsal: Rehearsal) -> list[Part]:
    """The parts that it calls and the cache lacks, as far as plain Python gets in its time."""
    missing: list[Part] = []
    deadline = 0.0

    def watch_the_time(*event: Any) -> None:
        if time.process_time() > deadline:
            raise _TimeIsUp

    def in_plain_python(part: Part) -> Callable[..., Any]:
        nonlocal deadline
        if part not in missing:
            missing.append(part)
            deadline = time.process_time() + _SECONDS_OF_PLAIN_PYTHON

        def run(*arguments: Any, **keywords: Any) -> Any:
            sys.settrace(watch_the_time)
            try:
                return part.driver.py_func(*arguments, **keywords)
            finally:
                sys.settrace(None)

        return run

    with on_miss(in_plain_python), contextlib.suppress(_TimeIsUp, Exception):  # plain Python may overflow a byte
        rehearsal()
    return missing
