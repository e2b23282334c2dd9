// Shows the screen that the address names.
import { amazonsEditor } from "./amazons/editor.js";
import { amazonsScreen } from "./amazons/play.js";
import { flush, readAddress } from "./page/address.js";
import { request, watchServer } from "./page/api.js";
import { showError, toast } from "./page/notices.js";
import { store, stored } from "./page/storage.js";
import { Tab } from "./page/tab.js";
import { themeButton } from "./page/theme.js";
import { Visit } from "./page/visit.js";
import { practiceScreen } from "./practice/screen.js";
import { hidePager } from "./review/pager.js";
import { reviewScreen } from "./review/screen.js";
import { helperScreen } from "./tiles/helper.js";
import { playScreen } from "./tiles/play.js";
import { trainingScreen } from "./training/screen.js";
import { fill, h, refocus } from "./ui/dom.js";

const SCREENS = new Map([
  ["play", { title: "Play", tab: "play", build: playScreen }],
  ["helper", { title: "Helper", tab: "helper", build: helperScreen }],
  ["practice", { title: "Practice", tab: "practice", build: practiceScreen }],
  ["amazons", { title: "Amazons", tab: "amazons", build: amazonsScreen }],
  ["editor", { title: "Position editor", tab: "amazons", build: amazonsEditor }],
  ["review", { title: "Review", tab: "review", build: reviewScreen }],
  ["training", { title: "Training", tab: "training", build: trainingScreen }],
]);

const GAME_TABS = ["play", "helper", "practice", "amazons"];

const main = document.querySelector("main");
const links = [...document.querySelectorAll("[data-tab]")];
const tabs = new Map(links.map((link) => [link.dataset.tab, new Tab(link)]));
let visit;

async function showScreen(event) {
  const { screen, params } = readAddress();
  const name = SCREENS.has(screen) ? screen : "play";
  const { title, tab, build } = SCREENS.get(name);
  const focused = document.activeElement?.dataset.control;
  const mayReplace = GAME_TABS.includes(tab) && !event?.state?.continues;
  visit?.end();
  const mine = (visit = new Visit(name, params, about, tabs.get(tab), mayReplace));
  for (const link of links) link.ariaCurrent = link.dataset.tab === tab ? "page" : null;
  document.title = `${title} · Plyforge`;
  toast("");
  if (name !== "review" || !params.file) hidePager();
  main.inert = true;
  const content = await build(mine).catch((error) => brokenLink(name, error));
  if (mine !== visit) return;
  fill(main, h("h1.unseen", {}, title), content);
  main.inert = false;
  if (document.activeElement.matches("[data-tab]")) main.focus({ preventScroll: true });
  else refocus(main, focused);
}

/** A reload takes the address that the browser last heard of, which may be some moves behind. */
function keepLastRewrite() {
  const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
  if (isReload && stored("left")) history.replaceState(null, "", stored("left"));
  store("left", null);
  addEventListener("pagehide", () => {
    flush();
    store("left", location.hash);
  });
  document.addEventListener("visibilitychange", flush);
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
// So that a link to the screen that is shown holds its latest move.
document.querySelector("nav").addEventListener("click", flush);
keepLastRewrite();
if (!readAddress().screen && !location.hash.includes("?")) {
  history.replaceState(null, "", tabs.get("play").address);
}
const about = await request("about");
addEventListener("popstate", showScreen);
watchServer();
showScreen();
