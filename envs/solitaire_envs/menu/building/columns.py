"""The columns of a building game's menu. They mean the same in every such game, and they never change."""

from enum import IntEnum

import numpy as np

from solitaire_envs.menu.columns import FACTS


class Fact(IntEnum):
    """About a row's main move. Its card is the lowest of those that move."""

    IN_USE = 0
    FROM_CELL = 1
    FROM_WASTE = 2
    FROM_FOUNDATION = 3
    DEALS = 4
    TO_FOUNDATION = 5
    TO_CELL = 6
    TO_GAP = 7
    IS_KING = 8
    SPLITS_RUN = 9
    JOINS_SUIT = 10
    COVERS_WANTED = 11
    RANK = 12
    RANKS_TO_WAIT = 13
    CARDS = 14
    SINGLE_MOVES = 15
    SOURCE_FACE_DOWN = 16
    SOURCE_FACE_UP = 17
    UNCOVERED_RANK = 18
    TARGET_FACE_DOWN = 19
    TARGET_BREAKS = 20
    CARDS_BEHIND = 21
    STILL_NEEDED = 22
    OTHERS_WAITING = 23


class Rule(IntEnum):
    """About the description."""

    TWO_DECKS = 0
    SUITS = 1
    PILES = 2
    CELLS = 3
    BUILD = 4  # and four more, one for each word
    MOVE = 9  # and three more
    GAP_TAKES_ANY = 13
    GAP_TAKES_KING = 14
    STOCK_TO_WASTE = 15
    STOCK_TO_PILES = 16
    DRAW_THREE = 17
    UNLIMITED_PASSES = 18
    TURNS_LEFT = 19
    FILL_GAPS = 20
    WHOLE_RUNS = 21
    TAKE_BACK = 22
    OPEN_CARDS = 23


class Tally(IntEnum):
    """Counts of a position. Those before CLEARED are the first of the survey's `Count`, summed over the piles."""

    FACE_DOWN = 0
    PILES_FACE_DOWN = 1
    FACE_DOWN_DEPTH = 2
    TURNING_UP = 3
    GAPS = 4
    BREAKS = 5
    RISES = 6
    OFF_SUIT = 7
    SUIT_RUNS = 8
    OVER_OWN_SUIT = 9
    OVER_LOWER = 10
    OVER_HOST = 11
    BURDEN = 12
    COVERING = 13
    TIDY_PILES = 14
    TIDY_RANKS = 15
    CLEARED = 16
    FOUNDATION_SPREAD = 17
    FREE_CELLS = 18
    CELL_RANKS = 19
    STOCK = 20
    WASTE = 21
    IN_REACH = 22
    WANTED_DEPTH = 23
    NEXT_DEPTH = 24
    NEAREST_WANTED = 25
    CAN_GO_UP = 26
    TALON_CAN_GO_UP = 27
    TALON_CAN_BUILD = 28
    CELLS_CAN_BUILD = 29
    GROUPS_CAN_MOVE = 30
    GROUPS_CAN_JOIN = 31
    CAN_TURN_UP = 32
    CAN_EMPTY = 33
    SOON_TURN_UP = 34
    HOST_IN_REACH = 35
    OUTS = 36
    KINGS_WAITING = 37
    NEAREST_GAP = 38
    ACCEPTED = 39
    TALON_FITS = 40
    TALON_SOON_PLAYABLE = 41
    TALON_RANKS = 42
    TALON_STRANDED = 43
    HOST_IN_TALON = 44
    HOST_SOON_PLAYABLE = 45
    HOST_UNSEEN = 46
    BLOCKED_FOR_GOOD = 47


# A value is a count divided by its unit, which is 1 unless it is listed. Units are powers of two, so values are exact.
_FACT_UNITS = {
    Fact.RANK: 8,
    Fact.RANKS_TO_WAIT: 8,
    Fact.CARDS: 4,
    Fact.SINGLE_MOVES: 8,
    Fact.SOURCE_FACE_DOWN: 4,
    Fact.SOURCE_FACE_UP: 4,
    Fact.UNCOVERED_RANK: 8,
    Fact.TARGET_FACE_DOWN: 4,
    Fact.TARGET_BREAKS: 4,
    Fact.CARDS_BEHIND: 16,
    Fact.STILL_NEEDED: 2,
}
_RULE_UNITS = {Rule.SUITS: 4, Rule.PILES: 8, Rule.CELLS: 4}
_TALLY_UNITS = {  # of the tally, and of its change
    Tally.FACE_DOWN: (32, 1),
    Tally.PILES_FACE_DOWN: (8, 1),
    Tally.FACE_DOWN_DEPTH: (64, 4),
    Tally.TURNING_UP: (1, 1),
    Tally.GAPS: (2, 1),
    Tally.BREAKS: (32, 1),
    Tally.RISES: (16, 1),
    Tally.OFF_SUIT: (16, 1),
    Tally.SUIT_RUNS: (64, 8),
    Tally.OVER_OWN_SUIT: (16, 2),
    Tally.OVER_LOWER: (32, 2),
    Tally.OVER_HOST: (8, 1),
    Tally.BURDEN: (1024, 64),
    Tally.COVERING: (16, 1),
    Tally.TIDY_PILES: (4, 1),
    Tally.TIDY_RANKS: (32, 8),
    Tally.CLEARED: (32, 4),
    Tally.FOUNDATION_SPREAD: (4, 1),
    Tally.FREE_CELLS: (2, 1),
    Tally.CELL_RANKS: (32, 8),
    Tally.STOCK: (32, 4),
    Tally.WASTE: (16, 1),
    Tally.IN_REACH: (8, 4),
    Tally.WANTED_DEPTH: (16, 2),
    Tally.NEXT_DEPTH: (16, 2),
    Tally.NEAREST_WANTED: (4, 2),
    Tally.CAN_GO_UP: (2, 1),
    Tally.TALON_CAN_GO_UP: (2, 1),
    Tally.TALON_CAN_BUILD: (4, 2),
    Tally.CELLS_CAN_BUILD: (2, 1),
    Tally.GROUPS_CAN_MOVE: (4, 2),
    Tally.GROUPS_CAN_JOIN: (2, 1),
    Tally.CAN_TURN_UP: (2, 1),
    Tally.CAN_EMPTY: (2, 1),
    Tally.SOON_TURN_UP: (2, 1),
    Tally.HOST_IN_REACH: (2, 1),
    Tally.OUTS: (8, 4),
    Tally.KINGS_WAITING: (2, 1),
    Tally.NEAREST_GAP: (4, 1),
    Tally.ACCEPTED: (16, 4),
    Tally.TALON_FITS: (4, 2),
    Tally.TALON_SOON_PLAYABLE: (4, 2),
    Tally.TALON_RANKS: (128, 16),
    Tally.TALON_STRANDED: (8, 2),
    Tally.HOST_IN_TALON: (2, 1),
    Tally.HOST_SOON_PLAYABLE: (2, 1),
    Tally.HOST_UNSEEN: (8, 4),
    Tally.BLOCKED_FOR_GOOD: (4, 4),
}
ROW_UNITS = np.array(
    [*(_FACT_UNITS.get(fact, 1) for fact in Fact), *(_TALLY_UNITS[each][1] for each in Tally)], np.float32
)
TABLE_UNITS = np.array(
    [*(_RULE_UNITS.get(column, 1) for column in range(FACTS)), *(_TALLY_UNITS[each][0] for each in Tally)],  # type: ignore[call-overload]
    np.float32,
)
