"""Each trainer's settings, declared once.

`--help` reads them, so they live outside the games' packages and import neither NumPy nor Numba.
"""
