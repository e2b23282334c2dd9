"""Exact endgames: the chance of making a tile while the large ones stay in place."""
