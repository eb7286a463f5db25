"""The simulator beside the vector env and pgx, on 1,024 states of some games and menus. Run it on an idle machine."""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np

from contestants import pgx_2048, random_actions, vector
from solitaire_envs import Simulator
from solitaire_envs.registry import GAMES
from timing import Trial, interleave, one_core, print_machine, print_table, rate_of, ratio, spread

N_STATES, SETTLE, BATCHES = 1024, 50, 200
OWN_CODE = [name for name, game in GAMES.items() if not game.description]
MENUS = ["klondike", "freecell", "yukon", "spider", "pyramid", "tri_peaks"]


def random_play(sim: Simulator) -> list[tuple[Any, Any]]:
    """Successive batches of states, with a legal action for each. A new deal replaces each game that ends."""
    rng, states, batches = np.random.default_rng(0), sim.deal(range(N_STATES)), []
    while len(batches) < SETTLE + BATCHES:
        while (over := sim.status(states)[0]).any():
            states[over] = sim.deal(rng.integers(2**32, size=over.sum()))
        batches.append((states, random_actions(rng, sim.legal(states))))
        states = sim.step(*batches[-1])
    return batches[SETTLE:]


def timed(call: Callable[..., Any], inputs: list[tuple[Any, ...]], states_made: int) -> Trial:
    def replay() -> None:
        for arguments in inputs:
            call(*arguments)

    return lambda: rate_of(replay, states_made)


def trials_of(sim: Simulator) -> dict[str, Trial]:
    steps = random_play(sim)
    states = [(batch,) for batch, _ in steps[::5]]
    views = [(sim.observe(batch, "cards"), np.arange(N_STATES)) for (batch,) in states]
    return {
        "step": timed(sim.step, steps, N_STATES * len(steps)),
        "children": timed(sim.children, states, sum(sim.legal(batch).sum() for (batch,) in states)),
        "sample": timed(sim.sample, views, N_STATES * len(views)),
    }


def compare(names: list[str], repeats: int) -> None:
    pgx, rows = pgx_2048(resets=False), []
    for name in names:
        ours = trials_of(Simulator(name))
        rates = interleave(ours | {"env": vector(GAMES[name].env_id, steps=200, encoding="cards"), "pgx": pgx}, repeats)
        to_env = [ratio(rates[call], rates["env"]) for call in ours]
        rows.append((GAMES[name].title, spread(rates["step"]), ratio(rates["step"], rates["pgx"]), *to_env))
    header = ["Game", "`step`, states a second", "`step` to pgx", *(f"`{call}` to the env" for call in ours)]
    print_table(header, rows)


def compare_menus(names: list[str], repeats: int) -> None:
    rows = []
    for name in names:
        sim = Simulator(name, encoding="menu")
        states = [(batch,) for batch, _ in random_play(sim)[::20]]
        ours = {
            "children": timed(sim.children, states, sum(sim.legal(batch).sum() for (batch,) in states)),
            "observe": timed(sim.observe, states, N_STATES * len(states)),
        }
        rates = interleave(ours | {"env": vector(GAMES[name].env_id, steps=50, encoding="menu")}, repeats)
        rows.append(
            (GAMES[name].title, spread(rates["children"]), *(ratio(rates[call], rates["env"]) for call in ours))
        )
    print_table(["Menu", "`children`, states a second", "`children` to the env", "`observe` to the env"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="*", metavar="GAME", choices=GAMES, default=OWN_CODE)
    parser.add_argument("--menus", nargs="*", metavar="GAME", choices=GAMES, default=MENUS)
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    print_machine()
    print("Medians, with the lowest and highest of the repeats.\n")
    with one_core():
        if arguments.games:
            compare(arguments.games, arguments.repeats)
        compare_menus(arguments.menus, arguments.repeats)
