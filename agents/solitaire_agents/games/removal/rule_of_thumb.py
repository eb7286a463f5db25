"""`heuristic` in every removal game: one rule of thumb over the menu. People cite it, so its play never changes."""

from solitaire_agents.games.points import scores_by_points
from solitaire_envs.menu.removal.columns import ROW_UNITS, Fact, Tally

# The points were tuned on validation deals of TriPeaks, Pyramid, Black Hole, Elevator, Fourteen, Golf and King Tut.
POINTS_FOR_A_MOVE = {
    Fact.DEALS: -5,
}
POINTS_FOR_ONE_MORE = {
    # Leave every card a partner.
    Tally.BLOCKED_FOR_GOOD: -100,
    Tally.BEYOND_LAYOUT: -20,  # cards of the talon that will have to pair with each other
    Tally.ONE_PARTNER: -3,
    # Take the cards that hold down most others, and keep good moves in hand.
    Tally.BURDEN: -1,
    Tally.CHAIN: 2,
    Tally.WELCOME: 1,  # unseen cards that a free card is waiting for
}

row_scores = scores_by_points(POINTS_FOR_A_MOVE, POINTS_FOR_ONE_MORE, ROW_UNITS)
