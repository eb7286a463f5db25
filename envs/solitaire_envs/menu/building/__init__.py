"""The menu of building games."""
