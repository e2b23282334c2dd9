// The menus for an agent and its strength.
import { toast } from "../page/notices.js";
import { select } from "./controls.js";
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
 * both as fields of a request and as parameters of the address, from which it starts.
 */
export async function agentPicker(visit, { game, size, strengths, usual = "", without, onchange }) {
  const listed = await visit.ask(`agents?${new URLSearchParams({ game, size })}`);
  const agents = new Map(listed.agents.map((entry) => [entry.agent, entry.searches]));
  agents.delete(without);
  let agent = visit.params.agent ?? "best";
  if (!agents.has(agent)) {
    toast(`${agentName(agent)} is not available for this board, so Best takes its place.`);
    agent = "best";
  }
  const budget = ["depth", "seconds"].find((key) => visit.params[key]);
  let strength = budget ? `${budget}=${visit.params[budget]}` : usual;
  const levels = new Map(strengths);
  if (!levels.has(strength)) levels.set(strength, strength);

  const changed = () => {
    strengthMenu.hidden = !agents.get(agent);
    onchange();
  };
  const names = [...agents.keys()].map((name) => [name, agentName(name)]);
  const agentMenu = select("Agent", names, agent, (value) => changed((agent = value)));
  const strengthMenu = select("Strength", [...levels], strength, (value) =>
    changed((strength = value)),
  );
  strengthMenu.hidden = !agents.get(agent);
  return {
    element: h("div.fields", {}, agentMenu, strengthMenu),
    get choice() {
      const [key, value] = strength.split("=");
      return key && agents.get(agent) ? { agent, [key]: Number(value) } : { agent };
    },
  };
}

export function agentName(agent) {
  return Object.hasOwn(NAMES, agent) ? NAMES[agent] : agent.replace(/^run:/, "Run ");
}
