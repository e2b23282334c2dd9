"""When a run calibrates its survival network, and with how many games."""

from plyforge.core.arrays import Struct
from plyforge.core.runs import Run
from plyforge.tiles.ntuple.calibrating import Measurement, calibrate
from plyforge.tiles.ntuple.lifetable import MOVES
from plyforge.tiles.ntuple.network import Network

_SHARE = 0.01  # of the games trained on since the last time
_ON_THE_WAY, _AT_THE_END, _AT_MOST = 32, 400, 1000


class Calibrator:
    def __init__(self, network: Network, run: Run, life: Struct, threads: int) -> None:
        self._network, self._run, self._life, self._threads = network, run, life, threads
        self._measurement: Measurement | None = None
        self._measured_at = run.moves

    @property
    def is_stale(self) -> bool:
        return self._run.moves > self._measured_at

    def measured(self) -> Measurement:
        """Calibrate the network as it is now: at a run's end, more exactly than on the way."""
        run, finished = self._run, self._run.fraction >= 1
        if self._measurement is None or self.is_stale:
            moves = run.moves if finished else run.moves - self._measured_at
            games = _SHARE * moves / max(self._life["per_game"][MOVES], 1)
            games = min(max(round(games), _AT_THE_END if finished else _ON_THE_WAY), _AT_MOST)
            self._measurement = calibrate(self._network, games, self._threads)
            self._network.check()
            self._measured_at = run.moves
            self._network.set_calibration(self._measurement.calibration)
        return self._measurement
