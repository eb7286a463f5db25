"""Puzzles as a taskset of verifiers. It needs the extra `verifiers`."""

import verifiers.v1 as vf

from solitaire_agents import make_puzzles, score_puzzle

__all__ = ["PuzzleTaskset"]


class PuzzleData(vf.TaskData):
    puzzle: dict


class PuzzleTask(vf.Task[PuzzleData]):
    @vf.reward(weight=1.0)
    async def solved(self, trace: vf.Trace) -> float:
        return score_puzzle(self.data.puzzle, trace.last_reply)


class PuzzleConfig(vf.TasksetConfig):
    games: str = "seen"
    count: int = 1000
    kind: str = "finish"
    length: int = 10
    seed: int = 0
    deals: str | None = None


class PuzzleTaskset(vf.Taskset[PuzzleTask, PuzzleConfig]):
    def load(self) -> list[PuzzleTask]:
        config = self.config
        puzzles = make_puzzles(config.games, config.count, config.kind, config.length, config.seed, deals=config.deals)
        return [PuzzleTask(PuzzleData(prompt=each["prompt"], puzzle=each), config.task) for each in puzzles]
