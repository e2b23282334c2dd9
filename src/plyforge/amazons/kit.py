"""For an evaluation of your own. It gets a position with the methods of a `View`."""

from plyforge.amazons.evaluation.functions import view
from plyforge.amazons.evaluation.view import ARROW, MINE, THEIRS, UNREACHED, View

__all__ = ["ARROW", "MINE", "THEIRS", "UNREACHED", "View", "view"]
