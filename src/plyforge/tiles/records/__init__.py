"""Recorded games: playing onto a tape, replaying, judging and reviewing."""
