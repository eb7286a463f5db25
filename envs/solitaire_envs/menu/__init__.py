"""The menu: any described game as a short list of moves worth considering. docs/menu.md is its manual.

`rows` has what every menu shares, and each family has a package that says which rows there are and what they show.
Rows are tried on a copy of the table in which the unknown cards are blanked, so no row can depend on one.
"""
