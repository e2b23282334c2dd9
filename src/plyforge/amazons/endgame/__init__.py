"""Endings: filling sealed rooms, and solving small contested ones."""
