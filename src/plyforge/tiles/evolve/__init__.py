"""Neural networks for the tile games, and three ways to evolve them."""
