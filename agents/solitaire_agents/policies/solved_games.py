"""A batch of games in the hands of the solver, where no card is hidden."""

from typing import TYPE_CHECKING

import numpy as np

from solitaire_agents.games import strategy_for
from solitaire_agents.policies.baselines import HeuristicPolicy, RandomPolicy
from solitaire_agents.policies.decisions import Decisions, GiveUp
from solitaire_agents.policies.policy import RESIGN
from solitaire_agents.search.solution import LOST
from solitaire_agents.solvers.jobs import solve_state, under
from solitaire_envs.jit.compiling import Array
from solitaire_envs.jit.moves import NO_MOVE
from solitaire_envs.runtime.checks import check_arrays, check_rows

if TYPE_CHECKING:
    from solitaire_agents.policies.searching import SearchingPolicy


class SolvedGames:
    """Each game is solved at its first move. Without a winning line, the heuristic stands in, if it can."""

    def __init__(self, policy: "SearchingPolicy", seeds: Array) -> None:
        self.policy = policy
        self.game = under(policy.game, policy.options)
        self.strategy = strategy = strategy_for(self.game)
        stand_in = HeuristicPolicy(self.game, policy.options) if strategy.heuristic else RandomPolicy()
        may_resign = policy.may_resign and not policy.mask_repeats  # as in the heuristic itself
        self.improvise = (stand_in.resigning() if may_resign else stand_in).start(seeds)
        self.rows = np.arange(len(seeds))
        self.lines = np.full((len(seeds), self.game.max_steps + 1), NO_MOVE)
        self.lost = np.zeros(len(seeds), np.bool_)
        self.move = 0
        self.decisions: Decisions | None = None

    def explain(self) -> Decisions:
        """From now on, each call also writes which moves came from the solver into the result."""
        self.decisions = Decisions.blank(len(self.rows), self.game.n_actions)
        return self.decisions

    def __call__(self, observations: Array, masks: Array) -> Array:
        observations, masks = check_arrays(self.game, observations, masks, len(self.rows))
        if self.move == 0:
            self._solve(check_rows(self.game, self.policy.options, observations, masks, self.rows))
        planned = self.lines[:, min(self.move, self.game.max_steps)]
        self.move += 1
        on_course = (planned != NO_MOVE) & masks[self.rows, planned]
        self.lines[~on_course & (planned != NO_MOVE)] = NO_MOVE
        # An empty mask tells the fallback that it has nothing to think about.
        actions = np.where(on_course, planned, self.improvise(observations, masks & ~on_course[:, None]))
        given_up = np.where(self.lost, GiveUp.PROVED_LOST, GiveUp.NOT_YET)
        if self.strategy.row_scores and not self.strategy.heuristic:  # one that plays from the menu cannot stand in
            given_up[~on_course & ~self.lost] = GiveUp.NO_WIN_FOUND
        if self.decisions:
            self.decisions.values[:] = np.nan
            self.decisions.values[on_course, actions[on_course]] = 1.0
            self.decisions.planned[:] = on_course
            self.decisions.given_up[:] = given_up
        would_wander = self.strategy.mask_repeats if self.strategy.heuristic else self.strategy.row_scores is not None
        if self.policy.may_resign and would_wander:
            actions[given_up != GiveUp.NOT_YET] = RESIGN
        return actions

    def _solve(self, states: Array) -> None:
        for row in self.rows:
            verdict, line, _ = solve_state(self.game, states[row : row + 1], self.policy.nodes)
            self.lines[row, : len(line)] = line
            self.lost[row] = verdict == LOST
