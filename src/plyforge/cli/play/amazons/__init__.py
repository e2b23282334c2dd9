"""Amazons in the terminal, line by line."""
