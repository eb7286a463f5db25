"""The columns of a removal game's menu. They never change.

One that means the same in a building game has its number from there. The others have meanings of their own, or are 0.
"""

from enum import IntEnum

import numpy as np

from solitaire_envs.menu.columns import FACTS, TALLIES


class Fact(IntEnum):
    """About a row's main move. Of a pair, its card is that of the earlier source."""

    IN_USE = 0
    FROM_STOCK = 1
    FROM_WASTE = 2
    FROM_LAYOUT = 3
    DEALS = 4
    CLEARS = 5
    ENDS_PASS = 6
    TO_EMPTY_HEAP = 7
    IS_KING = 8
    FREES = 9
    LIES_OVER = 10
    PARTNERS_LEFT = 11
    RANK = 12
    RANK_LEFT = 13
    CARDS = 14
    SINGLE_MOVES = 15
    RANK_IN_LAYOUT = 16
    RANK_FREE = 17
    PARTNERS_IN_LAYOUT = 18


class Rule(IntEnum):
    """About the description."""

    TWO_DECKS = 0
    FAMILY = 1  # negative, where a building game counts its suits
    PILES = 2
    HEAPS = 3
    PLACES = 4
    PAIRS = 5
    WRAP = 6
    COVERED_DOWN = 7
    STOCK_TOP = 8
    LAYOUT_WINS = 9
    STOCK_TO_HEAP = 10
    STOCK_REFILLS = 11
    STOCK_TO_WASTE = 15
    STOCK_TO_PILES = 16
    DRAW_THREE = 17
    UNLIMITED_PASSES = 18
    TURNS_LEFT = 19
    OPEN_CARDS = 23


class Tally(IntEnum):
    """Counts of a position."""

    FACE_DOWN = 0
    LAYOUT = 1
    FREE = 2
    TURNING_UP = 3
    GAPS = 4
    COVERINGS = 5
    NEARLY_FREE = 6
    FREE_RANKS = 7
    BURDEN = 8
    CHAIN = 9
    CHAIN_FREES = 10
    ONE_PARTNER = 11
    TWO_PARTNERS = 12
    THREE_PARTNERS = 13
    BEYOND_TALON = 14
    BEYOND_LAYOUT = 15
    CLEARED = 16
    FREE_UNSERVED = 17
    WELCOME = 18
    FREE_PARTNERS = 19
    STOCK = 20
    WASTE = 21
    EMPTY_HEAPS = 22
    UNEVENNESS = 23
    SHORTAGE = 24
    WAIT = 25
    CAN_LEAVE = 26
    TALON_CAN_LEAVE = 27
    STOCK_FITS = 28
    UNDER_WASTE_FITS = 29
    TALON_PAIRS = 30
    LINKS = 31
    OUTS = 36
    TALON_FITS = 40
    BLOCKED_FOR_GOOD = 47


# A value is a count divided by its unit, which is 1 unless it is listed. Units are powers of two, so values are exact.
_FACT_UNITS = {
    Fact.LIES_OVER: 8,
    Fact.PARTNERS_LEFT: 4,
    Fact.RANK: 8,
    Fact.RANK_LEFT: 2,
    Fact.CARDS: 4,
    Fact.SINGLE_MOVES: 8,
    Fact.RANK_IN_LAYOUT: 2,
    Fact.PARTNERS_IN_LAYOUT: 2,
}
_RULE_UNITS = {Rule.PILES: 8, Rule.HEAPS: 2, Rule.PLACES: 32}
_TALLY_UNITS = {  # of the tally, and of its change
    Tally.FACE_DOWN: (32, 1),
    Tally.LAYOUT: (32, 1),
    Tally.FREE: (8, 1),
    Tally.GAPS: (2, 1),
    Tally.COVERINGS: (32, 2),
    Tally.NEARLY_FREE: (8, 1),
    Tally.FREE_RANKS: (4, 1),
    Tally.BURDEN: (128, 8),
    Tally.CHAIN: (4, 2),
    Tally.CHAIN_FREES: (4, 2),
    Tally.ONE_PARTNER: (4, 1),
    Tally.TWO_PARTNERS: (8, 2),
    Tally.THREE_PARTNERS: (8, 2),
    Tally.BEYOND_TALON: (8, 1),
    Tally.BEYOND_LAYOUT: (8, 1),
    Tally.CLEARED: (32, 4),
    Tally.FREE_UNSERVED: (4, 1),
    Tally.WELCOME: (16, 4),
    Tally.FREE_PARTNERS: (16, 4),
    Tally.STOCK: (32, 4),
    Tally.WASTE: (16, 1),
    Tally.EMPTY_HEAPS: (2, 1),
    Tally.UNEVENNESS: (128, 8),
    Tally.SHORTAGE: (2, 1),
    Tally.WAIT: (8, 4),
    Tally.CAN_LEAVE: (2, 1),
    Tally.TALON_CAN_LEAVE: (2, 1),
    Tally.STOCK_FITS: (4, 2),
    Tally.TALON_PAIRS: (2, 1),
    Tally.LINKS: (4, 2),
    Tally.OUTS: (8, 4),
    Tally.TALON_FITS: (4, 2),
    Tally.BLOCKED_FOR_GOOD: (4, 1),
}
ROW_UNITS = np.ones(FACTS + TALLIES, np.float32)
TABLE_UNITS = np.ones(FACTS + TALLIES, np.float32)
ROW_UNITS[list(_FACT_UNITS)] = list(_FACT_UNITS.values())
TABLE_UNITS[list(_RULE_UNITS)] = list(_RULE_UNITS.values())
for _tally, _units in _TALLY_UNITS.items():
    TABLE_UNITS[FACTS + _tally], ROW_UNITS[FACTS + _tally] = _units
