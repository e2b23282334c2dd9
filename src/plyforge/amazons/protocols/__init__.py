"""The line protocols of competitions, for an engine and for a referee."""
