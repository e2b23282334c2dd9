"""The trainers, each on the shared run loop."""
