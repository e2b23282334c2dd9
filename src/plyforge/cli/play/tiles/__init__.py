"""2048 and 2584 in the terminal, key by key."""
