"""The same as `solitaire-rl evaluate`."""

import sys

from solitaire_agents.cli import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
