"""Tree search on Yukon's menu, with the generalist as its prior and its value: python examples/menu_mcts.py

Before each move it guesses the hidden cards several times, grows a small tree in each guess by AlphaZero's rule, and
plays the row that was visited most in all of them. The trees of a whole batch of games grow in step, so that the
simulator and the network work on arrays. `evaluate` can judge it like any policy:
solitaire-rl evaluate yukon --policy examples/menu_mcts.py:player --baseline generalist --deals test:200
"""

import argparse

import numpy as np

from solitaire_agents import evaluate, load_policy
from solitaire_envs import Simulator

EXPLORATION = 0.3
FLATNESS = 4  # the root that is taken of the prior. PPO leaves it so sharp that no other row would be tried
NONE = -1


class Forest:
    """A tree for each root. The arrays are indexed by tree, node and row, and node 0 is the root."""

    def __init__(self, sim, network, roots, size):
        self.sim, self.network = sim, network
        self.states = np.repeat(roots[:, None], size, axis=1)
        self.values = np.zeros(self.states.shape)
        shape = (*self.states.shape, sim.n_actions)
        self.priors, self.visits, self.totals = np.zeros((3, *shape), np.float32)
        self.children = np.full(shape, NONE, np.int16)
        self.add(np.arange(len(roots)), 0, roots)
        for node in range(1, size):
            self.grow(node)

    def add(self, trees, node, states):
        """A node's value is the reward so far, and what the network expects from there on."""
        priors, expected = self.network.assess(self.sim.observe(states), self.sim.legal(states))
        priors **= 1 / FLATNESS
        priors /= priors.sum(axis=1, keepdims=True).clip(1e-9)
        _, won, _ = self.sim.status(states)
        self.states[trees, node], self.priors[trees, node] = states, priors
        self.values[trees, node] = self.sim.progress(states) + won + expected

    def select(self, trees, nodes):
        """The row with the best mean value and bonus. One that is untried counts as good as its node."""
        priors, visits, totals = self.priors[trees, nodes], self.visits[trees, nodes], self.totals[trees, nodes]
        means = np.where(visits > 0, totals / visits.clip(1), self.values[trees, nodes][:, None])
        bonus = EXPLORATION * priors * np.sqrt(1 + visits.sum(axis=1, keepdims=True)) / (1 + visits)
        return np.where(priors > 0, means + bonus, -np.inf).argmax(axis=1)

    def grow(self, new_node):
        """Walk down each tree, add a node unless the game ends there, and credit its value to the rows on the way."""
        leaves = np.zeros(len(self.states), int)
        parents, last_rows, path = leaves.copy(), leaves.copy(), []
        while len(trees := np.flatnonzero((leaves != NONE) & self.priors[np.arange(len(leaves)), leaves].any(axis=1))):
            nodes = leaves[trees]
            rows = self.select(trees, nodes)
            path.append((trees, nodes, rows))
            parents[trees], last_rows[trees], leaves[trees] = nodes, rows, self.children[trees, nodes, rows]
        trees = np.flatnonzero(leaves == NONE)
        self.add(trees, new_node, self.sim.step(self.states[trees, parents[trees]], last_rows[trees]))
        self.children[trees, parents[trees], last_rows[trees]] = leaves[trees] = new_node
        for trees, nodes, rows in path:
            self.visits[trees, nodes, rows] += 1
            self.totals[trees, nodes, rows] += self.values[trees, leaves[trees]]


class MenuSearch:
    encoding = "menu"
    takes_states = True  # in place of observations. Their hidden cards are placed at random

    def __init__(self, game="yukon", guesses=3, nodes=24):
        self.sim, self.network = Simulator(game, encoding="menu"), load_policy("generalist", game)
        self.guesses, self.nodes = guesses, nodes

    def visits(self, states, rng):
        """How often each row of these states was tried. The prior settles ties."""
        roots = self.sim.sample(np.repeat(states, self.guesses), rng.integers(2**63))
        forest = Forest(self.sim, self.network, roots, self.nodes)
        return (forest.visits + forest.priors)[:, 0].reshape(len(states), self.guesses, -1).sum(axis=1)

    def start(self, seeds):
        rng = np.random.default_rng(seeds)

        def act(states, masks):
            scores, undecided = masks.astype(float), masks.sum(axis=1) > 1
            if undecided.any():
                scores[undecided] = self.visits(states[undecided], rng)
            return scores.argmax(axis=1)

        return act


player = MenuSearch()

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=500)
    print(evaluate("yukon", {"mcts": player}, f"test:{parser.parse_args().games}", baseline="generalist"))
