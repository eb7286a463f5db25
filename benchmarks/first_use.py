"""How long a command waits with an empty cache, beside another checkout: `python benchmarks/first_use.py FOLDER`."""

import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import typer

from timing import print_machine, print_table, ratio, spread

HERE = Path(__file__).parents[1]


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def wait_for(checkout: Path, command: str) -> tuple[float, float]:
    """The seconds on the clock, and those of the processor."""
    program = [sys.executable, "-c", "from solitaire_agents.cli import main; main()", *shlex.split(command)]
    packages = os.pathsep.join(str(checkout.absolute() / folder) for folder in ("envs", "agents"))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        environment = os.environ | {"PYTHONPATH": packages, "NUMBA_CACHE_DIR": cache}
        began, used = time.perf_counter(), processor_seconds()
        subprocess.run(program, env=environment, check=True, capture_output=True)
        return time.perf_counter() - began, processor_seconds() - used


def main(other: Path, command: str = "evaluate klondike --deals test:200", repeats: int = 3) -> None:
    print_machine()
    trials = [partial(wait_for, checkout) for checkout in (HERE, other)]
    for trial in trials:
        trial("list")  # so that Python's own files are compiled, and in memory
    rounds = [[trial(command) for trial in trials] for _ in range(repeats)]
    (ours, our_work), (theirs, their_work) = (zip(*each, strict=True) for each in zip(*rounds, strict=True))
    rows = [
        ["This one", spread(ours, ".1f"), ratio(ours, theirs), spread(our_work, ".1f")],
        [other, spread(theirs, ".1f"), "1", spread(their_work, ".1f")],
    ]
    print_table(["Checkout", f"Seconds for `{command}`", "Ratio", "Processor seconds"], rows)


if __name__ == "__main__":
    typer.run(main)
