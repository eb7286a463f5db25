"""`make_puzzles`."""

import functools
import random
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from solitaire_agents.puzzles.finding import try_to_choose, try_to_finish
from solitaire_agents.puzzles.puzzle import FINISH, KINDS, showing_all
from solitaire_agents.puzzles.workbench import workbench_for
from solitaire_agents.support.parallel import spread
from solitaire_agents.support.progress import progress_bar
from solitaire_envs.core.deals import DEAL_LIMIT, FIRST_TRAINING_DEAL, DealSpec, unique_deals
from solitaire_envs.core.errors import InputError, one_of, whole_number
from solitaire_envs.core.game import Game
from solitaire_envs.jit.compiling import Array
from solitaire_envs.registry import find_games

MOST_PUZZLES = 10_000_000
LONGEST = 200
_MOST_TRIES = 4_000  # for one puzzle
_TRIES_AT_A_GAME = {"finish": 25, "choose": 3}  # before another game of the list gets its turn
_DECOYS = (3, 2, 0)  # in turn. Rules that were always wrong would give the answer away too


def make_puzzles(
    games: Any,
    count: int,
    kind: str = FINISH,
    length: int | Sequence[int] = 10,
    seed: int = 0,
    *,
    deals: DealSpec | None = None,
    workers: int = 1,
) -> list[dict[str, Any]]:
    """Puzzles from a game, a list or a suite. A seed gives the same ones in any process, and a larger count adds more.

    A `finish` puzzle asks for a whole winning line, and has a solution of `length` moves; several lengths take turns.
    A `choose` puzzle asks for one move that keeps the win. They come from training deals, unless `deals` names others.

    Each is a dict that survives JSON, with `prompt`, `kind`, `game`, `position` and `solution`. See `score_puzzle`.
    """
    lengths = [whole_number("length", each) for each in (length if isinstance(length, Sequence) else [length])]
    if not lengths or max(lengths) > LONGEST:
        raise InputError(f"length must be from 1 to {LONGEST}.")
    if whole_number("count", count) > MOST_PUZZLES:
        raise InputError(f"count can be at most {MOST_PUZZLES:,}, not {count:,}.")
    order = _Order(
        games=find_games(games),
        kind=one_of("kind of puzzle", kind, KINDS),
        lengths=lengths,
        seed=whole_number("seed", seed, least=0),
        deals=None if deals is None else unique_deals(deals),
    )
    for game in order.games:
        showing_all(game)  # refuses one that cannot
    with closing(spread(functools.partial(_make, order), range(count), workers)) as made, progress_bar() as bar:
        return list(bar.track(made, count, description="making puzzles"))


@dataclass(frozen=True, eq=False)
class _Order:
    games: list[Game]
    kind: str
    lengths: list[int]
    seed: int
    deals: Array | None

    @functools.cached_property
    def stand_ins(self) -> list[Game]:
        """Who takes over a turn. Where a building game has a stock, few moves can be proved to lose."""
        if self.kind == FINISH:
            return self.games
        tight = [game for game in self.games if game.family != "building" or workbench_for(game).deal is None]
        return tight or self.games

    def draw_deal(self, dice: random.Random) -> int:
        if self.deals is None:
            return dice.randrange(FIRST_TRAINING_DEAL, DEAL_LIMIT)
        return int(self.deals[dice.randrange(len(self.deals))])


def _make(order: _Order, index: int) -> dict[str, Any]:
    """The games take turns. One that yields no puzzle in time passes its turn to another."""
    dice = random.Random(f"{order.kind} {order.seed} {index}")
    turn, place = divmod(index, len(order.lengths) if order.kind == FINISH else 1)
    length = order.lengths[place]
    game = order.games[turn % len(order.games)]
    for tries in range(1, _MOST_TRIES + 1):
        bench = workbench_for(game)
        deal = order.draw_deal(dice)
        if order.kind == FINISH:
            puzzle = try_to_finish(bench, deal, length, dice)
        else:
            puzzle = try_to_choose(bench, deal, _DECOYS[index % len(_DECOYS)], dice)
        if puzzle:
            return puzzle
        if tries % _TRIES_AT_A_GAME[order.kind] == 0:
            game = dice.choice(order.stand_ins)
    what = f"of length {length}" if order.kind == FINISH else "of the kind choose"
    where = game.name if len(order.games) == 1 else "these games"
    raise InputError(f"{_MOST_TRIES:,} tries found no puzzle {what} in {where}. Try other games, lengths or deals.")
