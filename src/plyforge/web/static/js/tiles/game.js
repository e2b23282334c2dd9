// A tile game's history, and how it is encoded in the address. The server makes every move.

const MOVES = { u: "up", r: "right", d: "down", l: "left" };
const NO_TILE = "--";

export class TileGame {
  // A step is a move's letter, then the new tile's cell and rank. A board is a digit for each rank.
  #steps = [];
  #boards;
  #columns;
  #corrections = []; // each is the number of moves made, and the board as it was before

  /** `rules` is {game, spawn}, as requests take it. */
  constructor(about, rules, start, score = 0) {
    this.rules = rules;
    this.facts = about.tile_games[rules.game];
    this.size = sizeOf(start);
    this.scores = [score];
    this.#columns = start[0].length;
    this.#boards = [this.#packed(start)];
  }

  /** From an address with a board. */
  static async open(visit) {
    const { board, moves, score, corrected } = visit.params;
    const rules = rulesOf(visit);
    const read = async (text) =>
      (await visit.ask("tiles/position", { ...rules, board: text })).board;
    const game = new TileGame(visit.about, rules, await read(board), Number(score) || 0);
    const steps = moves?.match(/.{1,3}/g) ?? [];
    for (const [, at, text] of (corrected ?? "").matchAll(/(\d+):([\d,/]+)/g)) {
      await game.#replay(visit, steps.slice(game.length, Number(at)));
      game.#replace(await read(text));
    }
    await game.#replay(visit, steps.slice(game.length));
    return game;
  }

  get length() {
    return this.#steps.length;
  }

  get board() {
    return this.boardAt(this.length);
  }

  get score() {
    return this.scores.at(-1);
  }

  /** The last move's new tile has yet to be entered. */
  get awaitsTile() {
    return this.#steps.at(-1)?.length === 1;
  }

  get question() {
    return { ...this.rules, board: this.board };
  }

  /** Where each part begins that the rules lead through. A correction starts a new one. */
  get partStarts() {
    return [0, ...this.#corrections.map(({ at }) => at).filter((at) => at < this.length)];
  }

  boardAt(at) {
    const faces = [...this.#boards[at]].map((rank) => faceOf(this.facts, rank));
    const row = (_, y) => faces.slice(y * this.#columns, (y + 1) * this.#columns);
    return Array.from({ length: faces.length / this.#columns }, row);
  }

  moveAt(at) {
    return MOVES[this.#steps[at]?.[0]];
  }

  push({ move, spawned, board, reward }) {
    this.#steps.push(stepText(this.facts, move, spawned));
    this.#boards.push(this.#packed(board));
    this.scores.push(this.score + reward);
  }

  place(tile) {
    this.#setTile(tile, withTile(this.board, tile));
  }

  /** Takes another board for the present one. If only the new tile differs, that is mended. */
  correct(rows, spawnFaces) {
    if (this.#packed(rows) === this.#boards.at(-1)) return;
    const slid = this.#isCorrected ? [] : this.#beforeTile().flat();
    const tiles = rows.flat().map((face, cell) => ({ cell, face }));
    const [tile, ...others] = tiles.filter(({ cell, face }) => face !== slid[cell]);
    const isNewTile = tile && !others.length && !slid[tile.cell] && spawnFaces.includes(tile.face);
    if (isNewTile || !tile) this.#setTile(tile, rows);
    else this.#replace(rows);
  }

  /** Takes back the last thing entered: a correction, a new tile or a move. */
  takeBackEntry() {
    if (this.#isCorrected) {
      this.#boards[this.length] = this.#corrections.pop().before;
      this.#steps.push(this.#steps.pop().replace(NO_TILE, ""));
    } else if (this.awaitsTile) this.takeBackMove();
    else this.#setTile(null, this.#beforeTile());
  }

  takeBackMove() {
    if (this.#isCorrected) this.#corrections.pop();
    for (const list of [this.#steps, this.#boards, this.scores]) list.pop();
  }

  /** Some moves, but none beyond the next correction. */
  record(from = 0, to = this.length) {
    const end = Math.min(to, this.partStarts.find((at) => at > from) ?? to);
    return this.#recordOf(this.boardAt(from), this.#steps.slice(from, end));
  }

  params(to = this.length) {
    const corrections = this.#corrections.filter(({ at }) => at <= to);
    return {
      ...this.rules,
      board: boardText(this.boardAt(0)),
      moves: this.#steps.slice(0, to).join("") || null,
      corrected:
        corrections.map(({ at }) => `${at}:${boardText(this.boardAt(at))}`).join(";") || null,
      score: this.scores[0] || null,
    };
  }

  get #isCorrected() {
    return this.#corrections.at(-1)?.at === this.length;
  }

  #beforeTile() {
    const tile = tileIn(this.facts, this.#steps.at(-1));
    return tile ? withTile(this.board, { ...tile, face: 0 }) : this.board;
  }

  #setTile(tile, rows) {
    this.#steps[this.length - 1] = stepText(this.facts, this.moveAt(this.length - 1), tile);
    this.#boards[this.length] = this.#packed(rows);
  }

  #replace(rows) {
    if (!this.length || sizeOf(rows) !== this.size) throw new Error("Its moves are damaged.");
    if (this.awaitsTile) this.#steps.push(this.#steps.pop() + NO_TILE);
    if (!this.#isCorrected)
      this.#corrections.push({ at: this.length, before: this.#boards.at(-1) });
    this.#boards[this.length] = this.#packed(rows);
  }

  async #replay(visit, steps) {
    if (!steps.length) return;
    const record = this.#recordOf(this.board, steps);
    const { boards, rewards } = await visit.ask("tiles/replay", { record });
    record.moves.forEach((move, at) =>
      this.push({ move, spawned: record.spawns[at], board: boards[at + 1], reward: rewards[at] }),
    );
  }

  #recordOf(start, steps) {
    const spawns = steps.map((step) => tileIn(this.facts, step)).filter(Boolean);
    return { ...this.rules, start, moves: steps.map(([letter]) => MOVES[letter]), spawns };
  }

  #packed(rows) {
    const ranks = rows.flat().map((face) => rankOf(this.facts, face));
    return ranks.join("");
  }
}

export function rulesOf({ params, about }) {
  const game = params.game ?? "2048";
  if (!Object.hasOwn(about.tile_games, game)) throw new Error(`There is no tile game “${game}”.`);
  return { game, spawn: params.spawn ?? null };
}

export function recordParams({ game, spawn, start, moves, spawns }, facts) {
  const steps = moves.map((move, at) => stepText(facts, move, spawns[at]));
  return { game, spawn, board: boardText(start), moves: steps.join("") || null };
}

export function boardText(rows) {
  return rows.map((row) => row.join(",")).join("/");
}

export function sizeOf(rows) {
  return `${rows.length}x${rows[0].length}`;
}

export function blank(size) {
  const [rows, columns] = size.split("x").map(Number);
  return Array.from({ length: rows }, () => Array(columns).fill(0));
}

export function withTile(rows, { cell, face }) {
  return rows.map((row, y) => row.map((old, x) => (y * row.length + x === cell ? face : old)));
}

function stepText(facts, move, tile) {
  return move[0] + (tile ? tile.cell.toString(36) + rankOf(facts, tile.face) : "");
}

function tileIn(facts, [, cell, rank]) {
  if (!cell || cell + rank === NO_TILE) return null;
  return { cell: parseInt(cell, 36), face: faceOf(facts, rank) };
}

function rankOf({ faces }, face) {
  return (faces.indexOf(face) + 1).toString(36);
}

function faceOf({ faces }, rank) {
  return faces[parseInt(rank, 36) - 1] ?? 0;
}
