"""Passes through a stock, as the described games of every family have them.

The waste and the stock lie in one row, the talon, whose first `state.drawn` cards are the waste. The state also has
`draw`, `passes` (0 for no limit), `pass_number` and `idle_turns`, which any move but `deal` sets to 0.
"""

import math
from typing import Any

from solitaire_envs.core.errors import InputError, whole_number
from solitaire_envs.games.language import Description
from solitaire_envs.jit.compiling import Record, jitable

STALEMATE = 2  # turns of the waste with no other move between them
MOST_TURNS_SHOWN = 104  # also stands for no limit
_LAST_PASS = 10**9


@jitable
def has_pass_left(state: Record) -> bool:
    return state.pass_number != state.passes


@jitable
def turns_left(state: Record) -> int:
    """How many more passes may begin."""
    return min(int(state.passes - state.pass_number), MOST_TURNS_SHOWN) if state.passes else MOST_TURNS_SHOWN


@jitable
def draw_or_turn_over(state: Record, stock_size: int) -> None:
    """Deal to the waste. With the stock empty, turn the waste over."""
    if stock_size:
        state.drawn += min(int(state.draw), stock_size)
    else:
        state.drawn = 0
        state.pass_number += 1
        state.idle_turns += 1


def deals_to_play_all(cards: int, draw: int) -> int:
    """How many deals it can take to look through a stock, and then play its cards with a whole pass before each."""
    return sum(math.ceil(left / draw) + 1 for left in (cards, *range(cards + 1)))


def check_pass(state: Record, given: Any) -> None:
    """For the `pass` of a position."""
    if whole_number("pass", given) > (last := state.passes or _LAST_PASS):
        raise InputError(f"Under these rules pass is at most {last:,}, not {given:,}.")


def explain_drawing(full: Description) -> str:
    drawn = "the next stock card" if full["draw"] == 1 else "the next three stock cards, or those that are left,"
    return f"deal turns {drawn} onto the waste."


def explain_passes(full: Description) -> list[str]:
    if full["passes"] == 1:
        return ["You go through the stock only once."]
    return [
        f"With an empty stock, deal turns the waste over to form the stock again, {limit_on_passes(full)}.",
        "Turning the waste over twice with no move but deal in between loses the game.",
    ]


def limit_on_passes(full: Description) -> str:
    return "any number of times" if full["passes"] is None else f"for {full['passes']} passes in all"


def waste_remarks(turns: int | None, idle_turns: int) -> list[str]:
    """`turns` is None, or MOST_TURNS_SHOWN, if too many are left to mention."""
    lines = [] if turns in (None, MOST_TURNS_SHOWN) else [f"Turns of the waste left: {turns}."]
    if idle_turns == STALEMATE:
        lines.append("Stalemate.")
    elif idle_turns and turns != 0:
        lines.append("Turning the waste over again before another move loses.")
    return lines
