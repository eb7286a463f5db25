"""One package for each family of games: its rules, its encodings, and its `Game` record."""
