"""Moves as a player sees them, and in words."""
