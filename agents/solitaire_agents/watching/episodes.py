"""Games as episodes of an env in any encoding, whichever one their player read."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from solitaire_agents.playing.arena import Arena
from solitaire_agents.playing.following import PlayingTeacher, SolvingTeacher, Teacher, rows_following
from solitaire_agents.playing.replay import Replay, record_games, solver_replays
from solitaire_agents.policies.policy import Policy
from solitaire_agents.solvers.jobs import budget_for, solve_each
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game
from solitaire_envs.core.options import Options
from solitaire_envs.env import SolitaireEnv
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import stored_form
from solitaire_envs.runtime.batch import Batch

Episode = dict[str, Any]
"""The arguments of Minari's `EpisodeBuffer`."""


class Player(NamedTuple):
    policy: Policy | None
    """None for the solver, or for people."""
    arena: Arena


class EpisodeMaker:
    """The env in which the games of some players are played again. A dataset stores its spec."""

    def __init__(self, players: Sequence[Player], options: Options, view: dict[str, Any]) -> None:
        """There is a player for each game. `options` are the user's, and `view` goes to `gym.make`."""
        games = [player.arena.game for player in players]
        arena = players[0].arena
        shown = Batch(games if games[1:] else games[0], 1, **view, **(options if games[1:] else arena.options))
        self._encoding = shown.encoding_name
        habits = {each.policy.mask_repeats for each in players if each.policy and self._takes_our_steps(each)}
        view = view | {"encoding": self._encoding, "mask_repeats": all(habits) if habits else shown.mask_repeats}
        if games[1:]:
            _check_shared_rules(players, options)
            self.env = gym.make("Solitaire-v0", games=list(map(stored_form, games)), **view, **options)
        else:
            self.env = gym.make(_env_spec(arena.game), arena.max_steps, **view, **arena.options)
        self._batch: Batch = self.env.get_wrapper_attr("batch")
        self._seeds = self._seed_for_each(games) if games[1:] else {}

    def play(self, player: Player, deals: Array) -> Iterator[Episode]:
        """Leaves out the deals that the solver does not win, or that a policy gives up at once."""
        policy, arena = player
        if policy is None:
            results = solve_each(arena.game, arena.options, deals, budget_for(arena.game, None))
            replays = solver_replays(arena.game, arena.options, results)
            episodes = (self.repeat(replay, functools.partial(SolvingTeacher, arena)) for replay in replays)
        elif self._batch.reports_moves and not (policy.reads_text or self._takes_our_steps(player)):
            episodes = (
                self._episode(arena.game, deal, rows_following(PlayingTeacher(arena, policy, deal), self._batch))
                for deal in deals.tolist()
            )
        else:
            replays = record_games(arena, policy, deals, opinions=self._batch.reports_moves)
            episodes = (self.repeat(replay) for replay in replays)
        return filter(None, episodes)

    def repeat(self, replay: Replay, teacher_of: Callable[[list[int]], Teacher] = Teacher) -> Episode | None:
        """By the policy's own actions, if they were noted; else by the single moves."""
        actions: Iterable[int] = replay.actions
        if replay.opinions:
            actions = [opinion.answer for opinion in replay.opinions if opinion.answer is not None]
        elif self._batch.reports_moves:
            actions = rows_following(teacher_of(replay.actions), self._batch)
        return self._episode(replay.game, replay.deal, actions)

    def _takes_our_steps(self, player: Player) -> bool:
        policy, arena = player
        assert policy is not None
        ours = Batch(arena.game, 1, encoding=self._encoding, **arena.options)
        return arena.batch_for(policy, 1).view(0).steps is ours.view(0).steps

    def _seed_for_each(self, games: list[Game]) -> dict[str, int]:
        """An env of several games draws one at each reset. These seeds make it draw each."""
        seeds: dict[str, int] = {}
        for seed in itertools.takewhile(lambda _: len(seeds) < len(games), itertools.count()):
            seeds.setdefault(games[self.env.reset(seed=seed)[1]["game"]].name, seed)
        return seeds

    def _episode(self, game: Game, deal: int, actions: Iterable[int]) -> Episode | None:
        start: dict[str, Any] = {"seed": self._seeds.get(game.name), "options": {"deal": deal}}
        first, first_info = self.env.reset(**start)
        steps = []
        for action in [0] if self._batch.episodes[0].over else actions:  # a deal that is over at once takes one step
            _, _, terminated, truncated, _ = result = self.env.step(action)
            steps.append((action, *result))
            if terminated or truncated:
                break
        if not steps:
            return None
        taken, observations, rewards, terminations, truncations, infos = map(list, zip(*steps, strict=True))
        truncations[-1] |= not terminations[-1]  # the player stopped where this env goes on, as by resigning
        return start | {
            "observations": np.array([first, *observations]),
            "actions": np.array(taken),
            "rewards": rewards,
            "terminations": terminations,
            "truncations": truncations,
            "infos": {key: np.array([info[key] for info in (first_info, *infos)]) for key in first_info},
        }


def _check_shared_rules(players: Sequence[Player], options: Options) -> None:
    for policy, arena in players:
        if policy and arena.options != arena.game.resolve(options):
            raise InputError(
                f"{policy.name} learned {arena.game.name} under options of its own, but the games of one dataset "
                "share theirs. Choose them with --option."
            )


def _env_spec(game: Game) -> EnvSpec:
    """That of a described game holds the description, so it needs no file or registration."""
    if not game.description:
        return gym.spec(game.env_id)
    entry_point = f"{SolitaireEnv.__module__}:{SolitaireEnv.__name__}"
    return EnvSpec(game.env_id, entry_point, disable_env_checker=True, kwargs={"game": game.description})
