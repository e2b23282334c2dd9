// The button that sets an agent playing, and stops it.
import { flush } from "../page/address.js";
import { button } from "./controls.js";
import { fill } from "./dom.js";
import { icon } from "./icons.js";

export class WatchButton {
  constructor(onpress) {
    this.element = button("Watch", "play", () => this.press(), { key: "Space" });
    this.onpress = onpress;
    this.on = false;
  }

  set(on) {
    if (on === this.on) return;
    this.on = on;
    fill(this.element, icon(on ? "pause" : "play"), on ? "Pause" : "Watch");
  }

  press() {
    this.set(!this.on);
    this.onpress();
    flush();
  }
}
