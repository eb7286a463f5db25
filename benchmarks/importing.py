"""The processor time of `import solitaire_envs`, beside that of another checkout, such as the last release's."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

_SCRIPT = """
import time
began = time.process_time()
import solitaire_envs
print(time.process_time() - began, len(solitaire_envs.registry.GAMES))
"""


def time_import(checkout: Path, bytecode: str) -> tuple[float, int]:
    """In a fresh interpreter: the seconds, and how many games it has."""
    variables = os.environ | {"PYTHONPATH": str(checkout / "envs"), "PYTHONPYCACHEPREFIX": bytecode}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    seconds, games = subprocess.check_output([sys.executable, "-P", "-c", _SCRIPT], env=variables).split()
    return float(seconds), int(games)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="The root of the checkout to compare with.")
    parser.add_argument("--repeats", type=int, default=15)
    arguments = parser.parse_args()
    checkouts = Path(__file__).parents[1], arguments.other
    with tempfile.TemporaryDirectory() as bytecode:
        games = [time_import(checkout, bytecode)[1] for checkout in checkouts]  # which also writes the bytecode
        pairs = [[time_import(checkout, bytecode)[0] for checkout in checkouts] for _ in range(arguments.repeats)]
    for checkout, count, seconds in zip(checkouts, games, zip(*pairs, strict=True), strict=True):
        print(f"{checkout}: {count} games, median {statistics.median(seconds):.3f} s")
    ratios = sorted(ours / theirs for ours, theirs in pairs)
    print(f"Ratio: median {statistics.median(ratios):.2f}, from {ratios[0]:.2f} to {ratios[-1]:.2f}")


if __name__ == "__main__":
    main()
