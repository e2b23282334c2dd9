"""The framework of the course Theory of Computer Games: its players, and its run of games."""
