"""The envs beside their peers, and how they scale: `make bench`, on an idle machine."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from contextlib import nullcontext
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
from matplotlib.figure import Figure

from contestants import memory_fill, open_spiel_solitaire, pgx_2048, random_actions, single, vector
from solitaire_envs.registry import GAMES, SUITES
from timing import interleave, one_core, print_machine, print_table, ratio, spread

FIRST_TWO = ("AcesUp-v0", "LuckyPiles-v0")
HAND_WRITTEN = [game for game in GAMES.values() if not game.description]
PLOT = Path("runs/speed.png")


def peers(repeats: int) -> None:
    trials = {"CartPole, one": single("CartPole-v1"), "CartPole": vector("CartPole-v1")}
    trials |= {"pgx 2048": pgx_2048(), "pgx 2048, never reset": pgx_2048(resets=False)}
    trials["OpenSpiel solitaire"] = open_spiel_solitaire()
    matches = []
    for name in FIRST_TWO:
        trials[f"{name}, one"] = single(name)
        trials[f"{name}, features"] = vector(name, steps=300)
        matches += [(f"{name}, one", "CartPole, one"), (f"{name}, cards", "OpenSpiel solitaire")]
        matches += [(f"{name}, features", "pgx 2048"), (f"{name}, features", "pgx 2048, never reset")]
    for game in HAND_WRITTEN:
        trials[f"{game.env_id}, cards"] = vector(game.env_id, encoding="cards")
        matches.append((f"{game.env_id}, cards", "CartPole"))
    rates = interleave(trials, repeats)
    print_table(["1,024 envs, unless one", "Steps a second"], [(name, spread(rates[name])) for name in trials])
    print_table(["Env", "Peer", "Ratio"], [(*pair, ratio(*map(rates.get, pair))) for pair in sorted(matches)])


def klondike(repeats: int) -> None:
    """The same game as OpenSpiel's, but for its stock rules. FreeCell has no peer of its own, so it joins in."""
    peer = "OpenSpiel solitaire"
    trials = {peer: open_spiel_solitaire()}
    for name in ("Klondike-v0", "FreeCell-v0"):
        for encoding, steps in (("features", 100), ("cards", 400)):
            trials[f"{name}, one env, {encoding}"] = single(name, 15_000, encoding=encoding)
            trials[f"{name}, 1,024 envs, {encoding}"] = vector(name, steps=steps, encoding=encoding)
    rates = interleave(trials, repeats)
    rows = [(name, spread(rates[name]), ratio(rates[name], rates[peer])) for name in trials]
    print_table(["Env", "Steps a second", "Ratio to OpenSpiel"], rows)


def described(repeats: int) -> None:
    """The engine that reads its game from the state, beside code that was written for one game."""
    names = "Klondike-v0", "Spider-v0", "Yukon-v0", "FortyThieves-v0", "BakersGame-v0"
    rates = interleave({name: vector(name, steps=150, encoding="cards") for name in names}, repeats)
    rows = [(name, spread(rates[name]), ratio(rates[name], rates[names[0]])) for name in names]
    print_table(["1,024 envs, cards", "Steps a second", "Ratio to Klondike-v0"], rows)


def menu(repeats: int) -> None:
    trials = {"OpenSpiel": open_spiel_solitaire(), "Klondike": vector("Klondike-v0", steps=100, encoding="menu")}
    trials["seen, mixed"] = vector("Solitaire-v0", steps=100, games="seen")
    trials |= {name: vector("Solitaire-v0", steps=20, games=name) for name in SUITES["seen"]}
    rates = interleave(trials, repeats)
    shares, crowded = _steps_of_each_game()
    apart = 1 / (shares @ (1 / np.array([rates[name] for name in SUITES["seen"]])))
    matches = ("Klondike", "OpenSpiel's single moves", rates["OpenSpiel"]), ("seen, mixed", "Its games apart", apart)
    rows = [(name, spread(rates[name]), peer, ratio(rates[name], theirs)) for name, peer, theirs in matches]
    print_table(["1,024 menus", "Steps a second", "Beside", "Ratio"], rows)
    print(f"Under random play in seen, more than 32 rows compete in {crowded:.4%} of the steps.\n")


def raw(repeats: int) -> None:
    rows = []
    for suite in "seen", "wide_seen":
        trials = {view: vector("Solitaire-v0", steps=100, games=suite, encoding=view) for view in ("raw", "menu")}
        rates = interleave(trials, repeats)
        rows.append((suite, spread(rates["raw"]), spread(rates["menu"]), ratio(rates["raw"], rates["menu"])))
    print_table(["1,024 mixed envs", "Raw steps a second", "Menu steps a second", "Ratio"], rows)


def removal(repeats: int) -> None:
    names = "Klondike-v0", "TriPeaks-v0", "Pyramid-v0"
    for encoding, steps in ("cards", 400), ("menu", 100):
        rates = interleave({name: vector(name, steps=steps, encoding=encoding) for name in names}, repeats)
        rows = [(name, spread(rates[name]), ratio(rates[name], rates[names[0]])) for name in names]
        print_table([f"1,024 envs, {encoding}", "Steps a second", "Ratio to Klondike-v0"], rows)


def _steps_of_each_game(steps: int = 300) -> tuple[np.ndarray, float]:
    """Each game's share of the steps of a mixed batch, and the share of steps at which the menu overflows."""
    envs, rng = gym.make_vec("Solitaire-v0", 1024, games="seen"), np.random.default_rng(0)
    info, counts, crowded = envs.reset(seed=0)[1], np.zeros(len(envs.games)), 0
    for _ in range(steps):
        info = envs.step(random_actions(rng, info["action_mask"]))[-1]
        counts += np.bincount(info["game"], minlength=len(counts))
        crowded += (envs.batch.episodes["state"]["competing"] > 32).sum()
    return counts / counts.sum(), crowded / counts.sum()


def compiling(repeats: int) -> None:
    """The first step of each game, in a new process with an empty cache."""

    def seconds(names: list[str]) -> float:
        code = f"""
import time, gymnasium as gym, solitaire_envs
for name in {names}:
    env = gym.make(name)
    env.step(env.reset(seed=0)[1]["action_mask"].argmax())
print(time.process_time())
"""
        with tempfile.TemporaryDirectory() as cache:
            variables = os.environ | {"NUMBA_CACHE_DIR": cache}
            return float(
                subprocess.check_output([sys.executable, "-c", code], env=variables, stderr=subprocess.DEVNULL)
            )

    catalogue = [game.env_id for game in GAMES.values() if game.description]
    times = [(seconds(["Klondike-v0"]), seconds(catalogue)) for _ in range(min(repeats, 3))]
    alone, every = zip(*times, strict=True)
    row = spread(alone, ".1f"), spread(every, ".1f"), ratio(every, alone)
    print_table(["Processor seconds for Klondike-v0", f"For all {len(catalogue)} described games", "Ratio"], [row])


def mask_repeats(repeats: int) -> None:
    rows = []
    for name, encoding in ((name, encoding) for name in FIRST_TWO for encoding in ("features", "cards")):
        trials = {on: vector(name, steps=400, encoding=encoding, mask_repeats=on) for on in (False, True)}
        rows.append((name, encoding, ratio(*interleave(trials, repeats).values())))
    print_table(["Env", "Encoding", "Time with mask_repeats, to time without"], rows)


def planes(repeats: int) -> None:
    rows = []
    for name, n_envs in ((name, n_envs) for name in FIRST_TWO for n_envs in (1024, 16384)):
        size = gym.make(name, encoding="planes").reset()[0].nbytes
        trials = {"env": vector(name, n_envs, 100_000 // n_envs, encoding="planes"), "fill": memory_fill(n_envs, size)}
        rates = interleave(trials, repeats)
        speeds = [spread([rate * size / 1e9 for rate in each], ".1f") for each in rates.values()]
        rows.append((name, f"{n_envs:,}", *speeds, ratio(*rates.values())))
    print_table(["Env", "Envs", "Planes, GB/s", "Filling the same bytes, GB/s", "Ratio"], rows)


def scaling(repeats: int) -> None:
    sizes, figure = 4 ** np.arange(9), Figure((7, 4.5), layout="constrained")
    lines = {"CartPole-v1": {}}
    lines |= {f"{name}, {encoding}": {"encoding": encoding} for name in FIRST_TWO for encoding in ("cards", "features")}
    medians = []
    for n_envs in sizes.tolist():
        steps = int(np.clip(400_000 // n_envs, 10, 2000))
        trials = {line: vector(line.split(",")[0], n_envs, steps, **options) for line, options in lines.items()}
        medians.append([statistics.median(rates) for rates in interleave(trials, min(repeats, 3)).values()])
    axes = figure.add_subplot(xlabel="envs", ylabel="steps a second, on one core")
    axes.loglog(sizes, medians, marker="o", label=list(lines))
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.tick_params(axis="x", which="minor", bottom=False)
    axes.grid(alpha=0.3)
    axes.legend()
    PLOT.parent.mkdir(exist_ok=True)
    figure.savefig(PLOT, dpi=110)
    print(f"Steps a second from 1 to {sizes[-1]:,} envs: {PLOT}\n")


def _bytes_an_env(name: str, n_envs: int) -> float:
    gym.make_vec(name, 1).reset()  # loads the compiled code
    tracemalloc.start()
    envs = gym.make_vec(name, n_envs)
    envs.reset()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return held / n_envs


def memory(repeats: int) -> None:
    sizes = (1024, 65536)
    games = [*HAND_WRITTEN, GAMES["spider"]]
    rows = [(game.env_id, *(f"{_bytes_an_env(game.env_id, size):.0f}" for size in sizes)) for game in games]
    print_table(["Env", *(f"Bytes an env, of {size:,}" for size in sizes)], rows)
    envs, rng, resident = gym.make_vec("AcesUp-v0", 1000, encoding="cards"), np.random.default_rng(0), []
    info = envs.reset(seed=0)[1]
    for batch in range(1, 100_001):
        info = envs.step(random_actions(rng, info["action_mask"]))[-1]
        if batch in (1000, 100_000):
            resident.append(psutil.Process().memory_info().rss)
    print(f"From step 10⁶ to step 10⁸ the process grew by {(resident[1] - resident[0]) / 1024:,.0f} KiB.\n")


def start_up(repeats: int) -> None:
    def seconds(code: str) -> float:
        began = time.time()
        return (
            float(subprocess.check_output([sys.executable, "-c", f"{code}; import time; print(time.time())"])) - began
        )

    first_step = "import gymnasium as gym; e = gym.make('solitaire_envs:AcesUp-v0'); e.reset(); e.step(20)"
    trials = {"The first step of an env": lambda: seconds(first_step), "import torch": lambda: seconds("import torch")}
    rows = [(name, spread(times, ".2f")) for name, times in interleave(trials, repeats).items()]
    print_table(["From a warm cache", "Seconds"], rows)


def threads(repeats: int) -> None:
    rows = []
    for name, encoding in ((name, encoding) for name in FIRST_TWO for encoding in ("features", "cards")):
        steps = 30 if encoding == "features" else 200
        trials = {count: vector(name, 16384, steps, encoding=encoding, threads=count) for count in (2, 1)}
        rows.append((name, encoding, ratio(*interleave(trials, repeats).values())))
    print_table(["16,384 envs", "Encoding", "Two threads to one"], rows)


if __name__ == "__main__":
    in_order = (
        threads,
        peers,
        klondike,
        described,
        menu,
        raw,
        removal,
        mask_repeats,
        planes,
        scaling,
        memory,
        start_up,
        compiling,
    )
    parts = {part.__name__: part for part in in_order}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    print_machine()
    print("Medians, with the lowest and highest of the repeats.\n")
    for part in map(parts.get, arguments.only):
        with nullcontext() if part is threads else one_core():
            part(arguments.repeats)
