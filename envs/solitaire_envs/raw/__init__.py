"""The raw view: any described game as its cards, its legal moves and its rules. docs/raw.md is its manual.

`columns` has the layout, `rows` and `rules` what the families share, and each family a module that writes its rows.
"""
