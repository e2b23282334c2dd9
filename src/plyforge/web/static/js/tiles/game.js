// A tile game's history, and how it is encoded in the address. The server makes every move.

const MOVES = { u: "up", r: "right", d: "down", l: "left" };

export class TileGame {
  /** `rules` is {game, spawn}, as requests take it. */
  constructor(about, rules, start, score = 0) {
    this.rules = rules;
    this.facts = about.tile_games[rules.game];
    this.mostMoves = about.limits.moves;
    this.boards = [start];
    this.scores = [score];
    this.moves = [];
    this.spawns = [];
  }

  /** From an address with a board. A move there is its letter, then the new tile's cell and rank. */
  static async open(visit) {
    const rules = rulesOf(visit);
    const { board: start } = await visit.ask("tiles/position", {
      ...rules,
      board: visit.params.board,
    });
    const game = new TileGame(visit.about, rules, start, Number(visit.params.score) || 0);
    for (const [move, cell, rank] of visit.params.moves?.match(/.{1,3}/g) ?? []) {
      game.moves.push(MOVES[move]);
      const face = game.facts.faces[parseInt(rank, 36) - 1];
      if (cell) game.spawns.push({ cell: parseInt(cell, 36), face });
    }
    if (game.moves.length) {
      const { boards, rewards } = await visit.ask("tiles/replay", { record: game.record() });
      game.boards = boards;
      for (const reward of rewards) game.scores.push(game.score + reward);
    }
    return game;
  }

  get board() {
    return this.boards.at(-1);
  }

  get score() {
    return this.scores.at(-1);
  }

  get size() {
    return sizeOf(this.board);
  }

  /** The last move's new tile has yet to be entered. */
  get awaitsTile() {
    return this.spawns.length < this.moves.length;
  }

  get question() {
    return { ...this.rules, board: this.board };
  }

  push({ move, spawned, board, reward }) {
    if (this.moves.length === this.mostMoves) {
      // The server could not replay a longer game, so its first half is forgotten.
      for (const list of [this.moves, this.spawns, this.boards, this.scores]) {
        list.splice(0, this.mostMoves / 2);
      }
    }
    this.moves.push(move);
    if (spawned) this.spawns.push(spawned);
    this.boards.push(board);
    this.scores.push(this.score + reward);
  }

  place(tile) {
    this.spawns.push(tile);
    this.boards.push(withTile(this.boards.pop(), tile));
  }

  takeBackTile() {
    this.boards.push(withTile(this.boards.pop(), { cell: this.spawns.pop().cell, face: 0 }));
  }

  takeBackMove() {
    if (!this.awaitsTile) this.spawns.pop();
    for (const list of [this.moves, this.boards, this.scores]) list.pop();
  }

  record(from = 0, to = this.moves.length) {
    const [moves, spawns] = [this.moves.slice(from, to), this.spawns.slice(from, to)];
    return { ...this.rules, start: this.boards[from], moves, spawns };
  }

  params(to) {
    return { ...recordParams(this.record(0, to), this.facts), score: this.scores[0] || null };
  }
}

export function rulesOf({ params, about }) {
  const game = params.game ?? "2048";
  if (!Object.hasOwn(about.tile_games, game)) throw new Error(`There is no tile game “${game}”.`);
  return { game, spawn: params.spawn ?? null };
}

export function recordParams({ game, spawn, start, moves, spawns }, { faces }) {
  const tile = ({ cell, face }) => cell.toString(36) + (faces.indexOf(face) + 1).toString(36);
  const trail = moves.map((move, at) => move[0] + (spawns[at] ? tile(spawns[at]) : "")).join("");
  return { game, spawn, board: boardText(start), moves: trail || null };
}

export function boardText(rows) {
  return rows.map((row) => row.join(",")).join("/");
}

export function sizeOf(rows) {
  return `${rows.length}x${rows[0].length}`;
}

export function withTile(rows, { cell, face }) {
  return rows.map((row, y) => row.map((old, x) => (y * row.length + x === cell ? face : old)));
}
