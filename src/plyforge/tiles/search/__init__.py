"""Looking ahead: a heuristic, minimax, expectimax, an adversary and an exact solver."""
