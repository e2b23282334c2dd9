"""Monte Carlo tree search over a static evaluation."""
