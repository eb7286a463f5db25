"""`heuristic` in every building game: one rule of thumb over the menu. People cite it, so its play never changes."""

from solitaire_agents.games.points import scores_by_points
from solitaire_envs.menu.building.columns import ROW_UNITS, Fact, Tally

# The points were tuned on validation deals of the suite `seen`.
POINTS_FOR_A_MOVE = {
    Fact.DEALS: -5,
    Fact.SPLITS_RUN: -8,  # it takes a card off one that accepts it
}
POINTS_FOR_ONE_MORE = {
    # Turn cards up, make room, and send cards up.
    Tally.FACE_DOWN: -15,
    Tally.FREE_CELLS: 12,
    Tally.GAPS: 10,
    Tally.CLEARED: 6,
    # Keep the piles in order, and dig for the cards that go up next.
    Tally.BREAKS: -3,
    Tally.SUIT_RUNS: 1,
    Tally.WANTED_DEPTH: -2,
    # Keep good moves in hand.
    Tally.GROUPS_CAN_MOVE: 6,
    Tally.CAN_TURN_UP: 5,
    Tally.CAN_GO_UP: 5,
    Tally.TALON_CAN_BUILD: 5,
    Tally.CELLS_CAN_BUILD: 4,
}

row_scores = scores_by_points(POINTS_FOR_A_MOVE, POINTS_FOR_ONE_MORE, ROW_UNITS)
