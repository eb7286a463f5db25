"""The menu of removal games."""
