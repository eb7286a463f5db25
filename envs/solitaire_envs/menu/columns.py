"""The shape of every menu. Each family names its own columns, which name no card and no pile, and never change.

A row holds facts of its move, and then the change in each tally. The table's row holds the rules, and then the tallies.
"""

ROWS = 32
FACTS = 24
TALLIES = 48
COLUMNS = FACTS + TALLIES
LIMIT = 4
"""Every value lies from -LIMIT to LIMIT."""
IN_USE = 0
"""The column that is 1 in every row that holds a move."""
STANDING = [FACTS + tally for tally in (0, 16, 20)]
"""The columns that count the face-down cards, the cards cleared and the stock, in every family."""
