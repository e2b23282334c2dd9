// Numbers and words for people.

export function number(value, digits = 0) {
  return value.toLocaleString("en-US", { maximumFractionDigits: digits }).replace("-", "−");
}

/** With decimals only where the number is small. */
export function amount(value) {
  const size = Math.abs(value);
  return number(value, size >= 100 ? 0 : size >= 10 ? 1 : size >= 1 ? 2 : 3);
}

export function compact(value) {
  const options = { notation: "compact", maximumSignificantDigits: 3 };
  return value.toLocaleString("en-US", options).replace("-", "−");
}

export function percent(share) {
  return `${number(100 * share)}%`;
}

/** Shows 0% or 100% only for what is certain. */
export function chance(share, isCertain) {
  return percent(isCertain ? share : Math.min(Math.max(share, 0.01), 0.99));
}

/** A table's chance, or a grade, of which the later places matter. */
export function exactChance(share) {
  return `${(100 * share).toFixed(4)}%`;
}

export function duration(seconds) {
  if (seconds < 120) return `${number(seconds, seconds < 10 ? 2 : 0)} s`;
  return seconds < 7200 ? `${number(seconds / 60, 1)} min` : `${number(seconds / 3600, 1)} h`;
}

export function capital(word) {
  return word[0].toUpperCase() + word.slice(1);
}
