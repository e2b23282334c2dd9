// Values that outlast a reload. Without the browser's storage, they last as long as the page.

const known = new Map();

/** This tab's value, or else the last that any tab shared. */
export function stored(key) {
  if (!known.has(key)) {
    const name = `plyforge.${key}`;
    ifAllowed(() => known.set(key, JSON.parse(sessionStorage[name] ?? localStorage[name] ?? null)));
  }
  return known.get(key) ?? null;
}

export function store(key, value, { shared = false } = {}) {
  known.set(key, value);
  const [name, text] = [`plyforge.${key}`, JSON.stringify(value)];
  ifAllowed(() => sessionStorage.setItem(name, text));
  if (shared) ifAllowed(() => localStorage.setItem(name, text));
}

/** A value that all the browser's tabs read and change together. */
export function common(key) {
  ifAllowed(() => known.set(key, JSON.parse(localStorage[`plyforge.${key}`])));
  return known.get(key) ?? null;
}

export function storeCommon(key, value) {
  known.set(key, value);
  ifAllowed(() => localStorage.setItem(`plyforge.${key}`, JSON.stringify(value)));
}

function ifAllowed(use) {
  try {
    use();
  } catch {
    // The browser blocks site data, or has no more room for it.
  }
}
