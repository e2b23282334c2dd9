"""The static evaluation: distances, the features that they give, and their weights."""
