"""How long the table in a browser takes to answer a move: alone, in a class, and while somebody asks the solver."""

import http.cookiejar
import json
import os
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import typer

from timing import print_machine, print_table

CLASS_SIZE = 30
SECONDS_TO_THINK = 1.0
SECONDS_BETWEEN_QUESTIONS = 0.05  # which keeps a visitor within the server's limit on requests


class Visitor:
    def __init__(self, address: str) -> None:
        cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
        self._opener = urllib.request.build_opener(cookies, urllib.request.ProxyHandler({}))
        self._address = address
        self._opener.open(address).close()

    def ask(self, command: str, **fields: Any) -> dict[str, Any]:
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{self._address}api/{command}", json.dumps(fields).encode(), headers)
        with self._opener.open(request) as response:
            return json.load(response)


def play(address: str, seed: int, seconds: float, pause: float) -> list[float]:
    """Random legal moves. Returns the milliseconds that each took."""
    rng = random.Random(seed)
    visitor = Visitor(address)
    table = visitor.ask("new", deal=str(seed + 1))["table"]
    times = []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(rng.uniform(0, 2 * pause))
        moves = [{"text": name} for name, is_legal in table["dealing"].items() if is_legal]
        for group, targets in table["targets"].items():
            source, count = group.split(":")
            moves += [{"source": source, "count": int(count), "target": target} for target in targets or [None]]
        if table["ending"]:
            table = visitor.ask("new")["table"]
            continue
        began = time.perf_counter()
        table = visitor.ask("move", **rng.choice(moves))["table"]
        times.append(1e3 * (time.perf_counter() - began))
    return times


def play_in_class(address: str, seconds: float) -> list[float]:
    with ThreadPoolExecutor(CLASS_SIZE) as pool:
        each = pool.map(lambda seed: play(address, seed, seconds, SECONDS_TO_THINK), range(CLASS_SIZE))
        return [milliseconds for times in each for milliseconds in times]


@contextmanager
def solving(address: str) -> Iterator[None]:
    """One more visitor asks the solver about deal after deal."""
    visitor = Visitor(address)
    done = threading.Event()

    def ask() -> None:
        while not done.wait(SECONDS_BETWEEN_QUESTIONS):
            visitor.ask("new")
            visitor.ask("solve")

    visitor.ask("solve")  # which starts the workers
    thread = threading.Thread(target=ask)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def server_of(game: str) -> Iterator[str]:
    command = [sys.executable, "-c", "from solitaire_agents.cli import main; main()", "serve", game, "--port", "0"]
    with tempfile.TemporaryDirectory() as state:
        variables = os.environ | {"XDG_STATE_HOME": state}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as server:
            try:
                yield re.findall(r"http\S+", server.stdout.readline())[0]
            finally:
                server.send_signal(signal.SIGTERM)


def main(games: str = "klondike,spider,pyramid", seconds: float = 15) -> None:
    print_machine()
    rows = []
    for game in games.split(","):
        with server_of(game) as address:
            timings = {
                "1": play(address, 0, seconds / 3, pause=0.025),
                f"{CLASS_SIZE}": play_in_class(address, seconds),
            }
            with solving(address):
                timings[f"{CLASS_SIZE}, and the solver"] = play_in_class(address, seconds)
        for who, times in timings.items():
            figures = statistics.median(times), statistics.quantiles(times, n=100)[94], max(times)
            rows.append([game, who, len(times), *(f"{figure:.1f}" for figure in figures)])
    print_table(["Game", "People", "Moves", "Median, ms", "95% within", "Slowest"], rows)


if __name__ == "__main__":
    typer.run(main)
