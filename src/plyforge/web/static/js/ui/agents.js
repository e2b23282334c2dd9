// The menus for an agent and its strength.
import { toast } from "../page/notices.js";
import { select, toggle } from "./controls.js";
import { h } from "./dom.js";

const NAMES = {
  best: "Best",
  expectimax: "Expectimax",
  minimax: "Minimax",
  perfect: "Perfect",
  mcts: "Classic engine",
  zero: "Neural network",
  greedy: "Greedy",
  random: "Random",
};

/**
 * A strength is "depth=2", "seconds=0.5", or "" for the agent's own. The picker's `choice` serves
 * both as fields of a request and as parameters of the address, from which it starts unless
 * another is `given`. `whose` tells several pickers apart. With `withTables`, it has a switch for
 * the endgame tables, if there are any.
 */
export async function agentPicker(visit, options) {
  const {
    game,
    size,
    strengths,
    usual = "",
    without,
    onchange,
    whose,
    withTables,
    preferred,
  } = options;
  const given = options.given ?? visit.params;
  const listed = await visit.ask(`agents?${new URLSearchParams({ game, size })}`);
  const agents = new Map(listed.agents.map((entry) => [entry.agent, entry.searches]));
  agents.delete(without);
  let agent = given.agent ?? (agents.has(preferred) ? preferred : "best");
  if (!agents.has(agent)) {
    toast(`${agentName(agent)} is not available for this board, so Best takes its place.`);
    agent = "best";
  }
  const levels = new Map(strengths);
  let strength = usual;
  for (const key of game === "amazons" ? ["seconds"] : ["seconds", "depth"]) {
    if (!given[key]) continue;
    const [value, most] = [Number(given[key]), visit.about.limits[key]];
    if (value >= 0.001 && value <= most && (key === "seconds" || Number.isInteger(value))) {
      strength = `${key}=${value}`;
      if (!levels.has(strength)) levels.set(strength, budgetName({ [key]: value }));
    } else {
      toast(`The link’s strength cannot be used. The most is ${budgetName({ [key]: most })}.`);
    }
  }

  const changed = () => {
    strengthMenu.hidden = !agents.get(agent);
    onchange();
  };
  const label = (word) => (whose ? `${whose} ${word.toLowerCase()}` : word);
  const names = [...agents.keys()].map((name) => [name, agentName(name)]);
  const agentMenu = select(label("Agent"), names, agent, (value) => changed((agent = value)));
  const strengthMenu = select(label("Strength"), [...levels], strength, (value) =>
    changed((strength = value)),
  );
  strengthMenu.hidden = !agents.get(agent);
  const tables =
    withTables && listed.tables.length > 0
      ? toggle("Use my endgame tables", given.tables !== "false", () => onchange())
      : null;
  const fields = h("div.fields", {}, agentMenu, strengthMenu);
  return {
    element: tables ? [fields, tables.element] : fields,
    get choice() {
      const [key, value] = strength.split("=");
      const budget = key && agents.get(agent) && { [key]: Number(value) };
      return { agent, ...budget, ...(tables && { tables: tables.checked }) };
    },
  };
}

/** A choice, as a record names it. */
export function playerName(choice) {
  return [agentName(choice.agent), budgetName(choice)].filter(Boolean).join(" at ");
}

function budgetName({ depth, seconds }) {
  return depth ? `depth ${depth}` : seconds && `${seconds} s`;
}

export function agentName(agent) {
  return Object.hasOwn(NAMES, agent) ? NAMES[agent] : agent.replace(/^run:/, "Run ");
}
