"""AlphaZero: a network, the search that it guides, and learning by self-play."""
