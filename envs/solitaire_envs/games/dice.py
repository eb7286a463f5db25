"""The chance from which games are invented."""

from typing import TypeVar

from solitaire_envs.jit.chance import stream_of

T = TypeVar("T")


class Dice:
    """Draws that are the same on every machine and in every release."""

    def __init__(self, seed: int, purpose: str) -> None:
        self._seed = seed
        self._purpose = purpose
        self._draws = 0

    def below(self, limit: int) -> int:
        self._draws += 1
        return stream_of(self._seed, f"{self._purpose} {self._draws}") % limit

    def between(self, least: int, most: int) -> int:
        return least + self.below(most - least + 1)

    def pick(self, weights: dict[T, int]) -> T:
        urn = [value for value, weight in weights.items() for _ in range(weight)]
        return urn[self.below(len(urn))]

    def one_in(self, cases: int) -> bool:
        return self.below(cases) == 0
