"""A hand-designed evaluation: named terms, whose weights `train heuristic` finds."""
