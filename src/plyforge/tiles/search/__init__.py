"""Looking ahead: minimax, expectimax, an adversary and an exact solver."""
