"""The compiled steps of value learning: TD(λ) over the positions of a game, and Adam."""

from collections.abc import Callable
from functools import cache

import numpy as np

from solitaire_agents.search.planning import Planning
from solitaire_agents.search.value_network import network_for, sigmoid
from solitaire_envs.jit.compiling import Array, driver, record_type
from solitaire_envs.jit.machine import scratch

TD_SETTINGS = record_type(rate=np.float64, td_lambda=np.float64, discount=np.float64, consolation=np.float64)
FIRST_VARIANCE = 0.01
_EPSILON = np.float32(0.01)  # large, so that the rarest tokens do not take full steps on one game's luck
_FLOOR = np.float32(1e-20)  # keeps an unused weight's moments out of the subnormal numbers, which are slow
_WEIGHT_ON_THE_WAY = 0.3  # the positions before the end of a line only order the search


@cache
def td_learner(planning: Planning, width: int) -> Callable[..., float]:
    activations, forward, backward = network_for(planning, width)

    def learn(trajectories: Array, games: Array, tokens: Array, weights: Array, into: Array, settings: Array) -> float:
        """Go backwards through each game, adding the steps to `into`. Returns the sum of the squared errors."""
        td = settings[0]
        squared_error = 0.0
        for i in range(len(games)):
            target = 1.0 if games[i].won else td.consolation * games[i].progress
            for back in range(games[i].length - 1, -1, -1):
                step = trajectories[i, back]
                net = scratch(activations)
                target *= td.discount
                estimate = sigmoid(forward(step.state, step.move, weights, tokens[0], net))
                weight = 1.0 if step.chosen else _WEIGHT_ON_THE_WAY
                backward(weights, tokens[0], net, td.rate * weight * (target - estimate), into)
                squared_error += (target - estimate) ** 2
                if step.chosen:  # what lies on the way to a position is worth just what that position is
                    target = td.td_lambda * target + (1 - td.td_lambda) * estimate
        return squared_error

    return driver(learn)


@driver
def adam_step(weights: Array, gradient: Array, momentum: Array, variance: Array, rate: float) -> None:
    """Apply the gradient, and zero it. All arrays are flat. The variance starts high, which warms the rate up."""
    for i in range(len(weights)):
        momentum[i] += np.float32(0.1) * (gradient[i] - momentum[i]) + _FLOOR
        variance[i] += np.float32(0.002) * (gradient[i] * gradient[i] + _FLOOR - variance[i])
        weights[i] += np.float32(rate) * momentum[i] / (np.sqrt(variance[i]) + _EPSILON)
        gradient[i] = 0
