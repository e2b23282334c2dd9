"""Slow, obvious twins of the kernels. They share no code with them."""
