// Practising an endgame: each move is graded at once, and the mistakes are kept for another go.
import { isServerGone, toast } from "../page/notices.js";
import { queue } from "../page/tasks.js";
import { TileBoard } from "../tiles/board.js";
import { rulesOf } from "../tiles/game.js";
import { onSwipe, slideKeys } from "../tiles/gestures.js";
import { moveButtons, showChances } from "../tiles/values.js";
import {
  button,
  card,
  figure,
  helpCard,
  keyHelp,
  layout,
  segmented,
  select,
  toggle,
  toolbar,
  undoButton,
} from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { capital, exactChance, number } from "../ui/format.js";
import { Drill } from "./drill.js";
import { isRight, mistakes, noteMistake } from "./mistakes.js";

const NETWORK = "network";
const ENDINGS = { won: "You made it", lost: "No chance is left", outside: "Outside the formation" };
const HELP = [
  "In a formation, the large tiles must stay where they are. Make the target in the other cells.",
  "A move’s grade is its exact chance of that, as a share of the best move’s. The goodness of fit is the product of your grades: 1 is perfect play.",
  "A position from a review that is in no small formation is graded by the network’s estimate of reaching the next large tile.",
  "For larger formations and targets, save a table in the runs folder with “plyforge endgame”.",
];

export async function practiceScreen(visit) {
  const rules = rulesOf(visit);
  const query = new URLSearchParams(Object.entries(rules).filter(([, value]) => value));
  const { drills } = await visit.ask(`drills?${query}`);
  const offer = new Map(drills.map(({ drill, title }) => [drill, title]));
  const usual = drills
    .filter(({ title }) => /^PDF to \d+$/.test(title))
    .slice(0, 3)
    .at(-1);
  const drill = await Drill.open(visit, usual?.drill);
  const { game } = drill;
  const isRedo = "redo" in visit.params;
  let wasShown = game.length > 0;

  const inOrder = queue();
  const board = new TileBoard(game.facts, game.board);
  const hints = toggle("Show the chances", "chances" in visit.params, update, "H");
  const rows = moveButtons(slide);
  const chances = h("div.values", {}, rows);
  const headline = h("div.headline.prompt", {});
  const figures = h("div.figures", {});
  const verdict = h("p.remark.verdict", { role: "status" });
  const undoer = undoButton(visit, undo);
  const redoer = button(isRedo ? "Next mistake" : "Redo mistakes", "next", redo, { key: "M" });
  const count = h("p.note", {});
  const outcome = h("strong", {});
  const again = button("Try again", null, () => restart(), { primary: true });
  const ending = h("div.ending", {}, h("div.card", {}, outcome, again));
  board.frame.append(ending);
  board.lock(drill.locked);

  const settings = () => ({ chances: hints.checked ? 1 : null });

  function update() {
    const { state, position } = drill;
    const task = position ? `Make ${position.target}` : "";
    const note = isRedo && !game.length ? "You went wrong here. Find the best move." : task;
    fill(headline, h("strong", {}, drill.title), h("span", {}, ENDINGS[state] ?? note));
    fill(figures, figure("Moves", number(game.length)), figure("Fit", drill.fit.toFixed(4)));
    fill(verdict, remarks(drill.verdictAt(game.length - 1)));
    [ending.hidden, outcome.textContent] = [state === "open", ENDINGS[state]];
    const moves = state === "open" ? position.moves : [];
    chances.hidden = !hints.checked;
    showChances(rows, hints.checked ? moves : []);
    board.mark({ best: hints.checked && moves[0]?.move });
    undoer.disabled = !game.length && !visit.canRestore;
    const left = mistakes().length;
    redoer.disabled = !left;
    count.textContent = `${left || "No"} mistake${left === 1 ? "" : "s"} to go through again.`;
    const mode = { drill: drill.name, redo: isRedo ? 1 : null };
    visit.remember(() => ({ ...game.params(), ...mode, ...settings() }));
  }

  function slide(move) {
    undoer.disabled = false; // it may be pressed before the move is answered
    return inOrder(async (signal) => {
      if (drill.state !== "open") return update();
      if (!drill.position.moves.some((each) => each.move === move)) {
        const { legal } = await visit.ask("tiles/position", game.question, signal);
        if (legal.includes(move)) toast("That slide would move a large tile.");
        return update();
      }
      board.slide(await drill.play(move, signal));
      const at = game.length - 1;
      const wasRight = isRight(drill.verdictAt(at));
      // Only a later go takes a mistake off the list: after Undo, the answer has just been shown.
      if (!wasRight || (isRedo && !at && !wasShown)) noteMistake(drill.paramsAt(at), !wasRight);
      wasShown = true;
      update();
    });
  }

  function undo(isFirst) {
    // A move that is waiting for the server to come back is the last one made.
    if (isServerGone() && inOrder.cancel()) return update();
    return inOrder(() => {
      if (!game.length) return visit.restore(isFirst);
      game.takeBackMove();
      board.show(game.board);
      update();
    });
  }

  /** A drill on offer deals a new start, and any other goes back to its own. */
  function restart(other = { ...rules, drill: drill.name }) {
    const start = !other.drill || offer.has(other.drill) ? other : drill.paramsAt(0);
    visit.go("practice", { ...start, ...settings() });
  }

  function redo() {
    const [first] = mistakes();
    if (!first) return;
    noteMistake(first, true); // so that one which is skipped comes last
    visit.go("practice", { ...first, redo: 1 }, { continues: isRedo });
  }

  const games = Object.keys(visit.about.tile_games).map((name) => [name, name]);
  const own = drill.name === NETWORK ? "This position" : drill.title;
  const choices = [...(offer.has(drill.name) ? [] : [[drill.name, own]]), ...offer];
  visit.onKeys({ ...slideKeys(slide), h: hints.flip, m: redo });
  onSwipe(board.frame, slide);
  update();
  return layout(
    [
      h("div.bar", {}, headline, figures),
      board.element,
      verdict,
      toolbar(
        button("New try", "plus", () => restart()),
        undoer,
        redoer,
      ),
      keyHelp(["← ↑ → ↓", "slide"], ["U", "undo"], ["H", "chances"], ["M", "mistakes"]),
    ],
    [
      card("Chances", hints.element, chances),
      card(
        "Drill",
        h(
          "div.fields",
          {},
          segmented("Game", games, rules.game, (name) => restart({ game: name })),
          select("Formation", choices, drill.name, (name) => restart({ ...rules, drill: name })),
        ),
        count,
      ),
      helpCard("How practice works", ...HELP),
    ],
    "practice",
  );
}

function remarks(verdict) {
  if (!verdict) return h("em", {}, "Each move is graded as you make it.");
  const { move, chance, rating, best } = verdict;
  const entry = (kind, name, share) =>
    h(`span.${kind}`, {}, h("b", {}, capital(name)), ` ${exactChance(share)}`);
  const word = h("b.rating", { "data-right": String(isRight(verdict)) }, capital(rating));
  if (chance === best.chance) return [word, entry("best", move, chance)];
  return [word, entry("played", move, chance), entry("best", best.move, best.chance)];
}
