// The positions in which a practised move was a mistake, until each is played rightly.
import { common, storeCommon } from "../page/storage.js";

const MOST_KEPT = 500;
const RIGHT = ["perfect", "excellent"];

/** Each is the parameters of its address, oldest first. */
export function mistakes() {
  return common("mistakes") ?? [];
}

export function isRight({ rating }) {
  return RIGHT.includes(rating);
}

/** Puts a position at the end of the list; or, with `isKept` false, takes it off. */
export function noteMistake(position, isKept) {
  const others = mistakes().filter((each) => JSON.stringify(each) !== JSON.stringify(position));
  storeCommon("mistakes", [...others, ...(isKept ? [position] : [])].slice(-MOST_KEPT));
}
