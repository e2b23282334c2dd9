"""Plyforge against other authors' Botzone bots on 8x8, with one thread each.

python benchmarks/versus_amazons_bots.py --peer PATH --peer PATH --time 250ms

A peer's time per move is a constant in its source: build it with the one given as --time.
"""

import argparse
import shlex
from pathlib import Path

from programs import describe_match, plyforge


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, action="append", type=Path, help="a built bot")
    parser.add_argument("--agent", default="best", help="ours, without its time")
    parser.add_argument("--games", type=int, default=100, help="against each peer")
    parser.add_argument("--time", default="250ms", help="for each move, on both sides")
    parser.add_argument("--our-time", help="for our moves, if it differs")
    parser.add_argument("--opening", type=int, help="random moves, as in `plyforge match`")
    parser.add_argument("--adjudicate", action="store_true", help="stop games that are proven")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int, help="games at once; by default, one for each core")
    parser.add_argument("--save", type=Path, help="a folder for the games")
    options = parser.parse_args()
    clock = options.our_time or options.time
    ours = f"{options.agent}{',' if ':' in options.agent else ':'}time={clock}"
    for peer in options.peer:
        theirs = f"exec:protocol=botzone,cmd={shlex.quote(str(peer))},time={options.time}"
        result = plyforge(
            *("match", "amazons", ours, theirs, "--games", options.games, "--seed", options.seed),
            *(("--opening", options.opening) if options.opening is not None else ()),
            *(("--adjudicate",) if options.adjudicate else ()),
            *(("--threads", options.threads) if options.threads else ()),
            *(("--save", options.save / f"{peer.stem}.sgf") if options.save else ()),
        )
        print(f"{ours} against {peer.name}\n{describe_match(result)}", flush=True)


if __name__ == "__main__":
    main()
