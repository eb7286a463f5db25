"""Signs of progress, on stderr so that stdout holds only results."""

import threading
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    Task,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

SECONDS_BETWEEN_LINES = 30.0

_SHOWING: list[Progress] = []  # from the outermost bar to the innermost


class _Progress(Progress):
    def track(self, sequence: Iterable[Any], total: float | None = None, *_: Any, **named: Any) -> Iterator[Any]:
        """rich's own counts only while its bar is drawn, and a log needs the count too."""
        total = len(sequence) if total is None and isinstance(sequence, Sized) else total
        task = self.add_task(named.get("description", "working"), total=total)
        for item in sequence:
            yield item
            self.advance(task)
        self.remove_task(task)


@contextmanager
def progress_bar(enabled: bool = True) -> Iterator[Progress]:
    """A bar on a terminal or in a notebook, which vanishes when done. A log gets a line now and then instead."""
    console = _SHOWING[-1].console if _SHOWING else Console(stderr=True)  # bars nest only on one console
    is_live = console.is_terminal or console.is_jupyter
    bar = _Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (enabled and is_live),
    )
    finished = threading.Event()
    if enabled and not is_live:
        threading.Thread(target=_log, args=(bar, finished), daemon=True).start()
    _SHOWING.append(bar)
    try:
        with bar:
            yield bar
    finally:
        _SHOWING.remove(bar)
        finished.set()


@contextmanager
def working(description: str, enabled: bool = True) -> Iterator[None]:
    """Show that work of an unknown length goes on."""
    with progress_bar(enabled) as bar:
        bar.add_task(description, total=None)
        yield


def _log(bar: Progress, finished: threading.Event) -> None:
    while not finished.wait(SECONDS_BETWEEN_LINES):
        if _SHOWING[-1:] == [bar]:
            for task in bar.tasks:
                bar.console.out(_line_about(task), highlight=False)


def _line_about(task: Task) -> str:
    share = f"{task.percentage:.0f}% done, " if task.total else ""
    return f"{task.description}: {share}{timedelta(seconds=round(task.elapsed or 0))} so far"
