"""The line protocols of competitions, from the engine's side and from the referee's."""
