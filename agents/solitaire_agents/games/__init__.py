"""One package for each family of games: its heuristic, tokens, solver, verdicts and bundled agents.

Importing such a package registers its strategy, as a game from outside does through `solitaire_agents.authoring`.
"""

import importlib
import pkgutil

from solitaire_agents.search.strategy import strategy_for

__all__ = ["strategy_for"]

for _family in pkgutil.iter_modules(__path__):
    if _family.ispkg:
        importlib.import_module(f"{__name__}.{_family.name}")
