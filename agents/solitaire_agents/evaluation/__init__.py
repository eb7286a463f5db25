"""Evaluation: play policies on the same deals, compare them, and report."""
