"""What the product makes of a fixture, as plain data.

The positions and the results never change. They are a model's own outputs, so a better search
changes none of them. No public call gives an Amazons model's, so those two readings use internal
names, and follow a refactoring.
"""

import dataclasses
import json
from pathlib import Path

import numpy as np
from promises.recipes import LOG, MODEL, own_trunk
from safetensors import safe_open

from plyforge import amazons, read_metrics, records, tiles
from plyforge.amazons.book import load_book
from plyforge.amazons.evaluation.choice import chosen_evaluation
from plyforge.amazons.zero.models import load_zero_model
from plyforge.amazons.zero.planes import planes_of

from amazons_values import describe_positions

# A board's ranks, row by row, as far as it has cells. They reach every stage of the fixtures.
RANKS = ("1100020000100000", "3210421053106420", "7531642031100020", "1203040560700812")
FENS = {
    "5x5": ("1q1q1/q3q/5/Q3Q/1Q1Q1 w", "1q1qx/q1x1q/1Qx2/x3Q/1Q1Q1 b"),
    "any": (
        "1q2q1/q4q/6/6/Q4Q/1Q2Q1 w",
        "1qx1q1/qx1x1q/2Qxx1/xx1x2/2x2Q/1Qx1Q1 b",
        "3q2q3/10/4x5/q8q/10/2x3Q3/Q8Q/10/5x4/3Q6 b",
    ),
}


def metadata_of(path):
    with safe_open(path, "numpy") as file:
        return file.metadata()


def reading(folder: Path):
    if models := [*folder.glob(MODEL), *folder.glob("*.w")]:
        found = _model(*models)
    else:
        (file,) = folder.glob("games.*")
        found = {"format": records.judge(file).format, "games": [*map(_game, records.read(file))]}
    if (folder / LOG).exists():
        found["metrics"] = read_metrics(folder / MODEL)
    return json.loads(json.dumps(found))


def _model(path):
    metadata = metadata_of(path) if path.name == MODEL else {"kind": "ntuple"}
    readers = {"alphazero": _alphazero, "evaluator": _evaluator, "book": _book, "endgame": _table}
    return readers.get(metadata["kind"], _tile_model)(path)


def _book(path):
    book = load_book(str(path), 5)
    first = book.advice(amazons.Position.start(5)).moves[0]
    return {"positions": len(book.entries), "move": str(first.move), "values": [first.value]}


def _table(path):
    table, values = tiles.load_model(path), []
    game, locked = table.game, table.formation.locked
    for ranks in RANKS:
        faces = [game.rules.face(int(rank) % 4) for rank in ranks[: game.cells]]
        cells = ["x" if cell in locked else face for cell, face in enumerate(faces)]
        text = "/".join(map(" ".join, np.array(cells, str).reshape(game.rows, -1)))
        values.append(
            {str(m): c for m, c in tiles.endgame(game, text, table=table).chances.items()}
        )
    return {"formation": str(table.formation), "values": values}


def _tile_model(path):
    model = tiles.load_model(path)
    game, values = model.game, []
    for ranks in RANKS:
        faces = [game.rules.face(int(rank)) for rank in ranks[: game.cells]]
        board = tiles.Board(game, np.reshape(faces, (game.rows, game.columns)).tolist())
        if isinstance(model, tiles.Heuristic):
            values.append(model.terms(board))
        else:
            advice = tiles.advise(board, model, threads=1)
            values.append({str(entry.move): entry.value for entry in advice.moves})
    return {"game": str(game), "spawn": game.spawn, "values": values}


def _evaluator(path):
    positions = [*map(amazons.Position.parse, FENS["any"])]
    evaluation = chosen_evaluation({"model": path}, 10)
    return {"values": describe_positions(evaluation.evaluator, positions)[1].tolist()}


def _alphazero(path):
    model, outputs = load_zero_model(path), []
    evaluate = model.inference(own_trunk() if model.module else None)
    for fen in FENS[f"{model.size}x{model.size}"]:
        planes = planes_of(amazons.Position.parse(fen).to_state(), model.size)
        rows, values = np.zeros((1, model.size**2, 48), "f4"), np.zeros((1, 2), "f4")
        evaluate(planes, rows, values)
        policy = np.abs(rows * planes[..., :1]).sum(axis=2)[0]  # only open squares have one
        outputs.append({"values": values[0].tolist(), "policy": policy.tolist()})
    examples = amazons.read_examples(path)
    sums = {name: np.abs(array).sum(dtype=float) for name, array in vars(examples).items()}
    return {"outputs": outputs, "examples": sums}


def _game(record):
    facts = {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    facts["moves"] = " ".join(map(str, record.moves))
    if isinstance(record, amazons.Record):
        return facts | {"start": record.start.fen, "final": record.final.fen}
    spawns = " ".join(f"{face}@{cell}" for cell, face in record.spawns)
    sums = {"durations": sum(record.durations), "score": record.score}
    return facts | sums | {"game": str(record.game), "spawns": spawns}
