"""Positions as people write them, and other programs' files."""
