"""Things worth telling a person that are neither results nor errors.

They go to the `plyforge` logger at INFO level, which is silent until a program listens.
"""

import logging

LOGGER = logging.getLogger("plyforge")


def notify(message: str) -> None:
    LOGGER.info(message)
