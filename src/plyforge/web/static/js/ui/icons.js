// Line icons on a grid of 24.
import { svg } from "./dom.js";

const PATHS = {
  up: "M12 19V5M6 11l6-6 6 6",
  right: "M5 12h14M13 6l6 6-6 6",
  down: "M12 5v14M6 13l6 6 6-6",
  left: "M19 12H5M11 6l-6 6 6 6",
  undo: "M9 4 4 9l5 5M4 9h10.5a5.5 5.5 0 0 1 0 11H10",
  plus: "M12 5v14M5 12h14",
  play: "M7 5v14l12-7z",
  pause: "M8 5v14M16 5v14",
  first: "M6 5v14M18 6l-6 6 6 6",
  previous: "M15 6l-6 6 6 6",
  next: "M9 6l6 6-6 6",
  last: "M18 5v14M6 6l6 6-6 6",
  graph: "M4 4v16h16M8 15l4-5 3 3 5-6",
  edit: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7 10l5 5 5-5M4 20h16",
  upload: "M12 15V4M7 9l5-5 5 5M4 20h16",
  check: "M5 13l4 4L19 7",
  clear: "M6 6l12 12M18 6 6 18",
  theme: "M12 4a8 8 0 0 0 0 16 8 8 0 0 0 0-16v16M12 8h6M12 12h8M12 16h6",
};

export function icon(name) {
  const path = svg("path", { d: PATHS[name] });
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, path);
}
