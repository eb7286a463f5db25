"""From a spec to the player of a replay or an export: a policy or the solver, and the rules that it plays under."""

import numpy as np

from solitaire_agents.evaluation.planning import arena_for, player_and_arena
from solitaire_agents.playing.arena import Arena
from solitaire_agents.playing.replay import SOLVER, Replay, record_games, solver_replays
from solitaire_agents.policies.policy import Policy
from solitaire_agents.search.solution import WON
from solitaire_agents.solvers.jobs import budget_for, solve_each
from solitaire_envs.core.deals import check_deal
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game
from solitaire_envs.core.options import Options


def load_player(game: Game, options: Options, spec: str, seed: int = 0) -> tuple[Policy | None, Arena]:
    """The policy, or None for the solver; and its arena, with the rules that an evaluation would choose."""
    if spec.lower() == SOLVER:
        return None, arena_for(game, options, None, seed)
    return player_and_arena(game, spec, options, seed=seed)


def replay_of(game: Game, options: Options, deal: int, spec: str, seed: int, nodes: int | None = None) -> Replay:
    """One deal, played by a policy or by the solver within its budget of `nodes`."""
    deals = np.array([check_deal(deal)])
    policy, arena = load_player(game, options, spec, seed)
    if policy:
        return record_games(arena, policy, deals)[0]
    (result,) = solve_each(game, arena.options, deals, budget_for(game, nodes))
    if result["verdict"] != WON:
        raise InputError(f"The solver has no winning line for deal {deal}: its verdict is {result['verdict']}.")
    return solver_replays(game, arena.options, [result])[0]
