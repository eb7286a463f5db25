"""How every benchmark measures and prints."""

import os
import platform
import re
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from tabulate import tabulate

Trial: TypeAlias = Callable[[], float]
"""Runs once, and returns its rate: steps, games or deals a second."""


def rate_of(work: Callable[[], Any], amount: int) -> float:
    began = time.perf_counter()
    work()
    return amount / (time.perf_counter() - began)


def interleave(trials: Mapping[Any, Trial], repeats: int) -> dict[Any, list[float]]:
    """Run the trials in turn, so that a slow spell of the machine hits all alike. The first round warms up."""
    rounds = [[trial() for trial in trials.values()] for _ in range(repeats + 1)]
    return dict(zip(trials, map(list, zip(*rounds[1:], strict=True)), strict=True))


def spread(values: Sequence[float], style: str = ",.0f") -> str:
    """The median, then the lowest and the highest."""
    return f"{statistics.median(values):{style}} ({min(values):{style}} to {max(values):{style}})"


def ratio(ours: Sequence[float], theirs: Sequence[float]) -> str:
    """The spread of the ratios within each round."""
    return spread([a / b for a, b in zip(ours, theirs, strict=True)], ".2f")


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    print(tabulate(rows, header, "github", disable_numparse=True), end="\n\n", flush=True)


def print_machine() -> None:
    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    print(f"{model[0]}, {len(os.sched_getaffinity(0))} cores, Python {platform.python_version()}\n")


@contextmanager
def one_core() -> Iterator[None]:
    """Pin this thread, and the threads and processes that it starts. Linux only."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
