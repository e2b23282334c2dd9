"""Each target takes any bytes. It returns if they were read whole, or raises a `PlyforgeError`."""

import contextlib
import io
import math
import struct
import tempfile
from pathlib import Path

import numpy as np
import promises.recipes  # noqa: F401 (it gives the functions that some kept models need)
import zstandard

from plyforge import InputError, PlyforgeError, amazons, records, tiles
from plyforge.amazons import book
from plyforge.amazons.evaluation import models as evaluator
from plyforge.amazons.formats import botzone, collection
from plyforge.amazons.formats.annotations import kinds_in
from plyforge.amazons.formats.collection import position_in
from plyforge.amazons.formats.legality import CROSS
from plyforge.amazons.protocols.clock import ClockedAgent
from plyforge.amazons.protocols.program import Program
from plyforge.amazons.protocols.sessions import BotzoneSession, SauSession
from plyforge.amazons.zero import models as zero
from plyforge.core.metrics import read_metrics
from plyforge.core.modelfile import Contents, parsing, read_file
from plyforge.core.textio import decoded, printable
from plyforge.core.units import parse_bytes, parse_duration
from plyforge.tiles.course.arena import PLAYER, SPAWNER, Arena
from plyforge.tiles.course.players import make_players, parse_pairs
from plyforge.tiles.formations.positions import read_position
from plyforge.tiles.formats.coursework import refuse_course_weights
from plyforge.tiles.formats.queries import parse_query
from plyforge.tiles.formats.tdl import read_tables, write_tables
from plyforge.tiles.models import KINDS, model_class
from plyforge.tiles.ntuple import sparse
from plyforge.tiles.ntuple.patterns import parse_patterns
from plyforge.tiles.rules import format_spawn

from fuzz import checkpoints
from reference.records import binary

TARGETS = {}

EPISODE = "ann:evil@5|D112#RA1#R01#D[4](3)71|evil@7\n"
ACTIONS = [0x1D, 0x21, 1, 0x1A, 1, 0x10, 2, 0x17]
SGF = "(;FF[4]GM[18]CA[UTF-8]PB[Ann]RE[W+R]GC[a\\]];B[djddgd](;W[gagcie])(;W[dadbdc]))"
GOLEM = "(;EV[amzn.ld.CROSS]PB[b]PW[w]SO[s];W[g10-g7/i7];B[a4-c2/f2];W[resign])\n"
CHAMPIONSHIP = "#[AM][甲][乙][先手胜][2024 北京][CCGC];\r\n1 d1d7(g7) g10g8(i6)\r\n2 GJGHGI\r\n"
FEN = "1q2q1/q4q/2x3/6/Q4Q/1Q2Q1 w"
GAME_LINE = (
    '{"format":"plyforge-tiles","version":1,"game":"2048","size":"2x3","spawn":"2:0.9,4:0.1",'
    '"seed":1,"times":[1,2],"start":[[2,0,0],[0,0,8]],"moves":"R","spawns":[[3,2]]}\n'
)
STATE = '{"grid":{"size":2,"cells":[[null,{"position":{"x":0,"y":1},"value":2}],[null,null]]}}'


def target(*examples):
    """Register a function with some inputs that it accepts, for the search to start from."""

    def register(function):
        seeds = [each if isinstance(each, bytes) else each.encode() for each in examples]
        TARGETS[function.__name__] = function, seeds
        return function

    return register


def survives(name, data):
    with contextlib.suppress(PlyforgeError):
        TARGETS[name][0](data)


@contextlib.contextmanager
def must_be_accepted():
    try:
        yield
    except PlyforgeError as error:
        raise AssertionError(f"What we wrote was refused: {error}") from error


def refuse_unless(read_whole):
    """For a parser that skips or reports what it cannot read, and does not raise."""
    if not read_whole:
        raise InputError("Some of the input was not read.")


@target(
    "2 4 8 16/0 2 32 64/0 0 4 256/0 0 2 1,024",
    "Title\r\n2;4\r\n;1.024,0\r\n",
    "+------------+\n|     2131072|\n|     0     4|\n+------------+",
    "123401560028001a",
    "b = array([[null, 2], [1k, 0]], dtype=int32)  # score 12",
    "\u250c\u2500\u2500\u2510\n\u2502 >2< \u2502 \u2502\n\u2502 4 \u2502 8 \u2502",
    STATE,
)
def positions(data):
    board = tiles.Board.parse("2048", decoded(data))
    with must_be_accepted():
        assert tiles.Board.parse("2048", str(board)) == board


@target("x x x 0/x x x 0/x x 4 2/2 2 2 2", "xxx1xxx1xxx11111", "L3")
def formations(data):
    position = read_position("2048", decoded(data))
    with must_be_accepted():
        text = "/".join(" ".join(map(str, row)) for row in position.rows)
        assert read_position(position.game, text) == position


@target("b 0 1 2 0 0 1", "A 1,0,0,0,0,0")
def queries(data):
    query = parse_query(decoded(data), 1, tiles.Game("2584", "2x3"))
    refuse_unless(query and query.rows)
    assert [*map(len, query.rows)] == [3, 3]


@target('name="a b" seed=1 init')
def course_arguments(data):
    pairs = parse_pairs("--play", decoded(data), ("name", "seed", "init"))
    assert all(value or key == "init" for key, value in pairs.items())
    refuse_unless(pairs)


@target("@ login\n#1 open player:evil\n#1 ?\n#1 F2\n#1 ?\n#1 ?\n? hi\n@ status\n#1 close x")
def course_arena(data):
    """Whatever it is told, the matches that it saves are legal."""
    game, faults = tiles.Game("2048"), 0
    with tempfile.TemporaryDirectory() as folder:
        dump, players = Path(folder, "dump.txt"), make_players(game, "", "", 0, 1, False)
        arena = Arena(game, players, [PLAYER, SPAWNER], "me", dump)
        for line in decoded(data).splitlines():
            try:
                arena.respond(line)
            except InputError:
                faults += 1
        with must_be_accepted():
            saved = [*records.read(dump, game)] if dump.exists() else []
        assert all(isinstance(each, tiles.Record) for each in saved)
    refuse_unless(not faults)


@target(struct.pack("<BIBIHHHQ16fHQ2fH", 0, 1, 4, 5, 1, 0, 4, 16, *range(16), 4, 2, 0, 0, 0))
def weights(data):
    array = np.frombuffer(data, np.uint8)
    refuse_course_weights(Path("net.w"), array)
    tables, file = read_tables(Path("net.w"), array), io.BytesIO()
    write_tables(file, [(table.cells, [table.weights], table.counters) for table in tables])
    with must_be_accepted():
        again = read_tables(Path("net.w"), np.frombuffer(file.getvalue(), np.uint8))
    assert [(c, w.tobytes()) for c, w, _ in again] == [(c, w.tobytes()) for c, w, _ in tables]


@target(
    *("time 1h30m", "time .5 ms", "bytes 1.5GiB", "size 2x3", "spawn 1:0.75,3:0.25"),
    *(
        "patterns 0123,45ab+room",
        "patterns 4x6patt",
        "agent exec:protocol=sau,cmd='sh -c a,b',grace=0",
    ),
)
def options(data):
    """An option's name, then its value. No argument of a program can hold a zero byte."""
    name, _, text = decoded(data).replace("\0", "").partition(" ")
    game = tiles.Game("2584", text if name == "size" else None, text if name == "spawn" else None)
    patterns = parse_patterns(text if name == "patterns" else "01", game)
    with must_be_accepted():
        assert tiles.Game("2584", game.size, format_spawn(game)) == game
        assert parse_patterns(str(patterns), game) == patterns
    if name in ("time", "bytes"):
        assert 0 <= (parse_duration if name == "time" else parse_bytes)(text) < math.inf
    if name == "agent":
        assert Program.parse(text).command  # which is looked for, and never run


_LOADERS = {
    **{kind: model_class(kind).read for kind in KINDS},
    evaluator.KIND: evaluator.stored_terms,
    zero.KIND: zero.stored_model,
    book.KIND: book.stored_book,
}
_MODELS = {
    path.parent.name: read_file(path)
    for path in sorted(Path(__file__).parents[1].glob("promises/fixtures/*/*/run.safetensors"))
}
_STORY = ("command", "run", "trained", "settings", "champion", "format", "format_version")


def _described(name):
    facts = sorted(_MODELS[name].metadata.items())
    return "\n".join([name, *(f"{key}={value}" for key, value in facts if key not in _STORY)])


@target(*map(_described, _MODELS))
def model_metadata(data):
    """A kept model's name, then the metadata to give its tensors. Safetensors checks the rest."""
    name, *lines = decoded(data).split("\n")
    refuse_unless(model := _MODELS.get(name))
    metadata = dict(line.partition("=")[::2] for line in lines)
    assert _LOADERS[model.metadata["kind"]](Path(name), Contents(metadata, model.tensors))


@target(*checkpoints.examples())
def resume_state(data):
    checkpoints.resume_damaged(data)


@target(b"\x05\x00\x10|\x0c\x0d\x0c|\x02\x03\x04|\x00\x00\x01")
def compressed_weights(data):
    """The four streams of one slab, before Zstandard."""
    frames = [*map(zstandard.compress, data.split(b"|"))]
    bounds, weights = np.cumsum([0, *map(len, frames)]), np.zeros(21, np.float32)
    with parsing(Path("net")):
        sparse.decode(np.frombuffer(b"".join(frames), np.uint8), bounds, weights)
    assert np.isfinite(weights).all()


@target('{"seconds": 0.5, "games": 2, "moves": 30, "loss": NaN}\n' * 2 + '{"sec')
def metrics_log(data):
    with tempfile.TemporaryDirectory() as folder:
        (log := Path(folder, "run.metrics.jsonl")).write_bytes(data)
        rows = read_metrics(log)
    assert all(row.keys() >= {"seconds", "games", "moves"} for row in rows)
    refuse_unless(rows)


def _tile_games(data):
    verdict = records.judge(data, "2048")
    entries = list(records.read(data, "2048"))
    games = [entry for entry in entries if isinstance(entry, tiles.Record)]
    assert verdict.games == len(entries)
    assert verdict.bad_games >= len(entries) - len(games)
    fits_course = games and games[0].game.size == "4x4" and not any(game.start for game in games)
    for format in ("jsonl", "binary", "text")[: 3 if fits_course else len(games[:1])]:
        with must_be_accepted():
            again = list(records.read(records.to_bytes(games, format), "2048"))
        assert [(g.spawns, g.moves, g.times) for g in again] == [
            (g.spawns, g.moves, g.times) for g in games
        ]
    refuse_unless(0 < len(games) == len(entries))


@target(binary([ACTIONS, ACTIONS[:3]]))
def binary_records(data):
    _tile_games(data[:4] + bytes(4) + data[8:])


@target(EPISODE * 2, f"Title\n{EPISODE}".encode("utf-16"), "D112#RA1")
def text_records(data):
    _tile_games(data)


@target(
    GAME_LINE * 2,
    GAME_LINE.replace('"start":[[2,0,0],[0,0,8]],', "").replace("[[3", "[[0,2],[5,2],[3"),
)
def game_lines(data):
    _tile_games(data)


@target("4x4-1_02003g03M02T00g", "replay_\"'/^$F@Äå)", "\"'/^$F@Äå)ØEbìMiQ".encode("cp1252"))
def replays(data):
    _tile_games(data)


@target(
    " 4 . q q .\n 3 q . x q\n 2 Q . . Q\n 1 . Q Q .\n   a b c d\nBlack to move",
    "O..#\n....\n....\nX...",
)
def diagrams(data):
    position = position_in(decoded(data))
    with must_be_accepted():
        if position.white or position.black:
            assert position_in(f"{position}\n{position.turn} to move") == position


@target(FEN, '"3Q/4/*3/q3 B - - 0 1"')
def fen(data):
    position = amazons.Position.parse(decoded(data))
    with must_be_accepted():
        assert amazons.Position.parse(position.fen) == position


@target("d1-d7/g7", "a10a1(j10)", "D1-D7xG7", "d1d7,d7g7")
def moves(data):
    move = amazons.Move.parse(decoded(data))
    with must_be_accepted():
        assert amazons.Move.parse(str(move)) == move


def _cannot_hold(start):
    if start == amazons.Position.start():
        return set()
    return {"championship"} if start == CROSS else {"championship", "little-golem"}


def _amazons_games(data):
    entries = list(records.read(data, "amazons"))
    assert [entry.game for entry in entries if isinstance(entry, records.Problem)] == [
        number for number, entry in enumerate(entries, 1) if isinstance(entry, records.Problem)
    ]
    games = [entry for entry in entries if isinstance(entry, amazons.Record)]
    for game in games:
        for format in sorted(collection.WRITERS.keys() - _cannot_hold(game.start)):
            with must_be_accepted():
                written = records.to_bytes([game], format)
                # Names of random characters give no clue to the charset.
                charset = "gb18030" if format == collection.CHAMPIONSHIP else "utf-8"
                (again,) = records.read(written, encoding=charset)
            text = written.decode(charset)
            assert printable(text) == text
            assert again.moves == game.moves
            assert again.start == game.start or not game.moves
            assert again.winner == game.winner
            if format == collection.SGF:
                assert again.reason == game.reason
                assert kinds_in(again.annotations) == kinds_in(game.annotations)
    refuse_unless(0 < len(games) == len(entries))


@target(SGF * 2, GOLEM * 2, "(;SZ[4]AB[ad]AW[da]AA[aa:bb]PL[W];W[dadbda])")
def sgf(data):
    _amazons_games(data)


@target(CHAMPIONSHIP * 2, CHAMPIONSHIP.encode("gbk"))
def championship(data):
    _amazons_games(data)


@target(
    "Title\n1. d1-d7/g7 g10g8(i6)\nresign\n1. DJDDGD 0-1 (Black resigns)",
    f"{FEN}\na2 a3 a4 1-0",
    '[P1 "Ann"]\n[FEN "1q2q1/q4q/6/6/Q4Q/1Q2Q1 w"]\n1. a2a3,P@a4 {good} 1/2-1/2',
    "position startpos moves d1d5,d5g8",
    "0 2 1 2 2 2",
    "a2a3a2 a5a4a5 b1b2b1 b6b5b6 e1e2e1 e6e5e6\n" * 2,
)
def move_lists(data):
    _amazons_games(data)


class _FirstMove:
    def choose(self, position):
        amazon = next(each for each in position.amazons(position.turn) if position.landings(each))
        return amazons.Move(amazon, position.landings(amazon)[0], amazon)


def _converse(kind, data):
    """A session must refuse a bad line and go on."""
    session, answers, refused = kind(ClockedAgent(_FirstMove(), None, None, seed=0)), [], False
    for line in decoded(data).splitlines()[:20]:
        try:
            answers += session.respond(line) or ()
        except InputError:
            refused = True
    assert all("\n" not in answer for answer in answers)
    refuse_unless(answers and not refused)


_FIELDS = '{"x0":0,"y0":2,"x1":1,"y1":2,"x2":2,"y2":2}'
_NEXT = '{"x0":7,"y0":2,"x1":6,"y1":2,"x2":7,"y2":2}'


@target(
    f'{{"requests":[{_FIELDS}],"responses":[]}}',
    f'[{{"0":{{"verdict":"OK","response":{_FIELDS}}}}},{{"1":{{"verdict":"TLE"}}}},'
    '{"output":{"command":"finish","content":{"0":2,"1":0}}}]',
)
def botzone_logs(data):
    _amazons_games(data)


@target("1\n-1 -1 -1 -1 -1 -1\n0 5 1 5 2 5", f'{{"requests":[{_FIELDS}],"responses":[]}}\n{_NEXT}')
def botzone_referee(data):
    _converse(BotzoneSession, data)


@target("0 2 1 2 2 2\ndebug\ndata", f'{{"response":{_FIELDS},"data":"x"}}')
def botzone_bot(data):
    lines = decoded(data).splitlines() or [""]
    form = botzone.form_of(lines[0])
    turn = botzone.read_answer(lines[0], form)
    with must_be_accepted():
        assert botzone.read_answer(botzone.write_answer(turn, form), form) == turn
        assert botzone.write_history([], form, botzone.read_saved(lines, form))


@target("name?\nnew white\nmove DJDDGD\nerror\nend black\nnew black\nquit")
def sau(data):
    _converse(SauSession, data)
