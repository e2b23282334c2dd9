"""Train, search, compare and play agents for board games.

The games live in subpackages, such as `plyforge.tiles`, so that this import stays light.
"""

from plyforge.core.errors import (
    AgentError,
    ClusterError,
    InputError,
    MissingExtraError,
    ModelError,
    NotSaved,
    PlyforgeError,
    ResourceError,
    TrainingError,
)
from plyforge.core.groups import train_seeds
from plyforge.core.known import use_functions
from plyforge.core.metrics import read_metrics
from plyforge.core.plots import plot_runs
from plyforge.core.progress import Progress
from plyforge.core.results import TrainingInterrupted, TrainingResult
from plyforge.core.sheets import write_csv

__version__ = "0.1.0"

__all__ = [
    "AgentError",
    "ClusterError",
    "InputError",
    "MissingExtraError",
    "ModelError",
    "NotSaved",
    "PlyforgeError",
    "Progress",
    "ResourceError",
    "TrainingError",
    "TrainingInterrupted",
    "TrainingResult",
    "plot_runs",
    "read_metrics",
    "train_seeds",
    "use_functions",
    "write_csv",
]
