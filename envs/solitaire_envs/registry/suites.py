"""The words that stand for several games: the benchmark's suites, `all` and `invented:N`."""

import os
import re
from collections.abc import Sequence

ALL = "all"
SUITES = {
    "seen": (
        *("klondike", "freecell", "spider", "spider_two_suits", "spider_one_suit", "will_o_the_wisp", "mrs_mop"),
        *("scorpion", "yukon", "forty_thieves", "lucas", "indian", "limited", "gypsy", "easthaven", "westcliff"),
        *("bakers_game", "eight_off", "beleaguered_castle", "streets_and_alleys"),
    ),
    "unseen": (
        *("spiderette", "simple_simon", "wasp", "russian_solitaire", "rank_and_file", "streets", "whitehead"),
        *("thumb_and_pouch", "seahaven_towers", "somerset"),
    ),
}
INVENTED = re.compile(r"invented:(?P<count>\d{1,9})")
"""The games that `invent` makes of the first seeds."""


def names_several(spec: object) -> bool:
    """Whether `spec` is a list of games, a suite or `all`, and not one game."""
    if isinstance(spec, str):
        word = spec.strip().lower()
        is_list = "," in spec and not any(map(os.path.isfile, (spec, spec.rpartition(":")[0])))  # a path may hold one
        return word in (*SUITES, ALL) or bool(INVENTED.fullmatch(word)) or is_list
    return isinstance(spec, Sequence)
