"""`plyforge advise`: ranking the moves of one position."""
