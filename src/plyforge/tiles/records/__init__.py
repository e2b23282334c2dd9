"""Recorded games: saving, replaying, judging and reviewing."""
