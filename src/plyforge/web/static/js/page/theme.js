// Light or dark: the system's choice, until the button is pressed.
import { iconButton } from "../ui/controls.js";
import { store, stored } from "./storage.js";

const root = document.documentElement;

export function themeButton() {
  root.style.colorScheme = stored("theme") ?? "";
  return iconButton("Switch between light and dark", "theme", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (root.style.colorScheme || system) === "dark" ? "light" : "dark";
    root.style.colorScheme = next === system ? "" : next;
    store("theme", root.style.colorScheme, { shared: true });
  });
}
