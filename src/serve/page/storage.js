// What the browser keeps. Where storage is blocked or full, the page works on without it.

/** @typedef {"sessionStorage" | "localStorage"} Area The first lasts as long as the tab. */

/** Two handbooks may share an origin, under different path prefixes. @type {(name: string) => string} */
const key = (name) => `askbook:${location.pathname}:${name}`;

/** @type {(name: string, area?: Area) => any} */
export function load(name, area = "sessionStorage") {
  try {
    return JSON.parse(window[area].getItem(key(name)) ?? "null");
  } catch {
    return null;
  }
}

/** Null removes it. @type {(name: string, value: unknown, area?: Area) => void} */
export function save(name, value, area = "sessionStorage") {
  try {
    // If the new value does not fit, the old one must not come back in its place.
    window[area].removeItem(key(name));
    if (value !== null) window[area].setItem(key(name), JSON.stringify(value));
  } catch {
    // The value lasts until the page is left.
  }
}
