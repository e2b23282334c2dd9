// Which keys are the screen's, and which belong to the control that has the focus.
import { focusCameByPointer } from "../ui/focus.js";

/** The key, or null if the browser or a control needs it. A closed menu keeps only those that
 * open it: an arrow that was meant for the game would change its choice. */
export function shortcutOf(event) {
  const { target, ctrlKey, metaKey, altKey } = event;
  if (event.defaultPrevented || ctrlKey || metaKey || altKey || isField(target)) return null;
  const isChosen = target.matches("a, button, input, select, summary") && !focusCameByPointer();
  if (isChosen && target.matches("[type=range]") && /^(Arrow|Home|End)/.test(event.key))
    return null;
  const presses =
    event.key === "Enter" || (event.key === " " && !target.matches("a, [data-square]"));
  if (isChosen && presses) return null;
  return event.key?.length === 1 ? event.key.toLowerCase() : event.key;
}

export function isField(target) {
  return target.matches?.("textarea, input:not([type=checkbox], [type=range])");
}
