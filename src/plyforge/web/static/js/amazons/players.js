// Who plays each side: the user, or that side's agent.
import { agentPicker } from "../ui/agents.js";
import { card, segmented } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { capital } from "../ui/format.js";
import { SIDES } from "./notation.js";

const SEATS = [
  ["white", "White"],
  ["black", "Black"],
  ["both", "Both"],
];
const STRENGTHS = [0.001, 0.01, 0.1, 0.3, 1, 3, 10].map((time) => [
  `seconds=${time}`,
  `${time} s a move`,
]);

/** In the address, `agent` and `seconds` serve any side that has none of its own. */
export async function amazonsPlayers(visit, size, { onchange, onseat }) {
  const { params } = visit;
  const you = new Map(SEATS).has(params.you) ? params.you : "white";
  const pickers = {};
  for (const side of SIDES) {
    const given = {
      agent: params[`${side}_agent`] ?? params.agent,
      seconds: params[`${side}_seconds`] ?? params.seconds,
    };
    const menus = { strengths: STRENGTHS, usual: "seconds=1", whose: `${capital(side)}’s` };
    pickers[side] = await agentPicker(visit, { game: "amazons", size, ...menus, given, onchange });
  }
  const ofSide = (side) =>
    Object.entries(pickers[side].choice).map(([key, value]) => [`${side}_${key}`, value]);
  return {
    you,
    element: card(
      "Players",
      segmented("You play", SEATS, you, onseat),
      SIDES.map((side) => pickers[side].element),
      h("p.note", {}, "Your own side’s agent plays when you press Watch."),
    ),
    isYours: (side) => you === side || you === "both",
    choice: (side) => pickers[side].choice,
    get params() {
      return { you, ...Object.fromEntries(SIDES.flatMap(ofSide)) };
    },
  };
}
