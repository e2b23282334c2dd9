// Light or dark: the system's choice, until the button is pressed.
import { iconButton } from "../ui/controls.js";

const KEY = "plyforge-theme";
const root = document.documentElement;

export function themeButton() {
  root.style.colorScheme = storage()?.getItem(KEY) ?? "";
  return iconButton("Switch between light and dark", "theme", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (root.style.colorScheme || system) === "dark" ? "light" : "dark";
    root.style.colorScheme = next === system ? "" : next;
    storage()?.setItem(KEY, root.style.colorScheme);
  });
}

function storage() {
  try {
    return localStorage;
  } catch {
    return null; // the browser blocks site data
  }
}
