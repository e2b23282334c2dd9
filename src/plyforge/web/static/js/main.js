// Shows the screen that the address names.
import { amazonsEditor } from "./amazons/editor.js";
import { amazonsScreen } from "./amazons/play.js";
import { readAddress } from "./page/address.js";
import { request, watchServer } from "./page/api.js";
import { showError, toast } from "./page/notices.js";
import { themeButton } from "./page/theme.js";
import { Visit } from "./page/visit.js";
import { reviewScreen } from "./review/screen.js";
import { helperScreen } from "./tiles/helper.js";
import { playScreen } from "./tiles/play.js";
import { trainingScreen } from "./training/screen.js";
import { fill, h } from "./ui/dom.js";

const SCREENS = new Map([
  ["play", { title: "Play", tab: "play", build: playScreen }],
  ["helper", { title: "Helper", tab: "helper", build: helperScreen }],
  ["amazons", { title: "Amazons", tab: "amazons", build: amazonsScreen }],
  ["editor", { title: "Position editor", tab: "amazons", build: amazonsEditor }],
  ["review", { title: "Review", tab: "review", build: reviewScreen }],
  ["training", { title: "Training", tab: "training", build: trainingScreen }],
]);

const main = document.querySelector("main");
let visit;

async function showScreen() {
  const { screen, params } = readAddress();
  const name = SCREENS.has(screen) ? screen : "play";
  const { title, tab, build } = SCREENS.get(name);
  const focused = document.activeElement?.dataset.control;
  visit?.end();
  const mine = (visit = new Visit(name, params, about, selectTab(tab)));
  document.title = `${title} · Plyforge`;
  toast("");
  main.inert = true;
  const content = await build(mine).catch((error) => brokenLink(name, error));
  if (mine !== visit) return;
  fill(main, h("h1.unseen", {}, title), content);
  main.inert = false;
  if (focused) main.querySelector(`[data-control="${CSS.escape(focused)}"]`)?.focus();
}

function selectTab(tab) {
  for (const link of document.querySelectorAll("[data-tab]")) {
    link.ariaCurrent = link.dataset.tab === tab ? "page" : null;
  }
  return document.querySelector(`[data-tab="${tab}"]`);
}

function brokenLink(name, error) {
  return h(
    "section.card.empty",
    {},
    h("h2", {}, "This address cannot be opened"),
    h("p", {}, error.message),
    h("a.button.primary", { href: `#/${name}` }, "Start afresh"),
  );
}

addEventListener("unhandledrejection", showError);
document.querySelector(".masthead").append(themeButton());
const about = await request("about");
addEventListener("popstate", showScreen);
watchServer();
showScreen();
