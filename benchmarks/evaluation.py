"""How `evaluate` scales with deals and with workers."""

import resource
import time

from contestants import vector
from solitaire_agents import evaluate
from timing import Trial, interleave, one_core, print_machine, print_table, rate_of, ratio, spread


def heuristic(deals: int) -> Trial:
    def trial() -> float:
        began = time.perf_counter()
        result = evaluate("aces_up", "heuristic", f"test:{deals}")
        figures = result.to_dict()["results"][0]
        return figures["moves"]["mean"] * deals / (time.perf_counter() - began)

    return trial


def slow_policy(workers: int, deals: int = 3000) -> Trial:
    return lambda: rate_of(lambda: evaluate("monte_carlo", "search", f"test:{deals}", workers=workers), deals)


if __name__ == "__main__":
    print_machine()
    trials = {"all": heuristic(1_000_000), "tenth": heuristic(100_000)}
    trials |= {encoding: vector("AcesUp-v0", encoding=encoding) for encoding in ("features", "cards")}
    with one_core():
        rates = interleave(trials, 3)
    rows = [
        ("Heuristic on all of test: steps a second", spread(rates["all"])),
        ("  to the vector env's, with features", ratio(rates["all"], rates["features"])),
        ("  to the vector env's, with cards", ratio(rates["all"], rates["cards"])),
        ("  time, to that of a tenth of the deals", ratio([10 * rate for rate in rates["tenth"]], rates["all"])),
        ("  peak memory, MiB", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f}"),
    ]
    print_table(["Aces Up, one core", ""], rows)
    rates = interleave({workers: slow_policy(workers) for workers in (2, 1)}, 1)
    print_table(["Monte Carlo, search", ""], [("Two workers to one, start-up included", ratio(*rates.values()))])
