"""`plyforge advise`: an agent's view of one position."""
