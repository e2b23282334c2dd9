"""The command line: it parses arguments, calls the library and draws the result.

Commands import the library inside their bodies, so that `--help` loads neither NumPy nor Numba.
"""
