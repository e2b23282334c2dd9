"""The built-in agents, and their names."""
