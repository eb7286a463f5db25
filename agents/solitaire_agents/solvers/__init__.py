"""Solvers: they see every card, and tell whether a deal can be won."""
