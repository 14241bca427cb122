// Makes elements. Text from documents and questions only ever enters the page as text nodes.

/** @typedef {Node | string | false | null | undefined} Child */

/** @type {(id: string) => any} */
export const byId = (id) => document.getElementById(id);

/** Shows control characters as text, as src/printable.rs does. @type {(text: string) => string} */
export const printable = (text) => text.replace(/(?![\n\t])[\p{Cc}\u2028-\u202e\u2066-\u206f]/gu,
  (control) => control === "\r" ? "\\r" : `\\u{${control.charCodeAt(0).toString(16)}}`);

/** Replaces an element's children. False and null ones are left out.
 * @param {Element} parent
 * @param {...Child} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) =>
    !child ? [] : typeof child === "string" ? printable(child) : child));
}

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties A string is its classes.
 * @param {...Child} children */
export function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  if (/^(p|li|h[2-6]|t[dh]|blockquote|textarea)$/.test(tag)) made.dir = "auto";
  if (properties) Object.assign(made, typeof properties === "string" ? { className: properties } : properties);
  fill(made, ...children);
  return made;
}

/** A button that looks like a link. @type {(label: string, act: () => void) => HTMLButtonElement} */
export const plainButton = (label, act) => element("button", { className: "plain", type: "button", onclick: act }, label);

/** @type {(label: string, control: HTMLElement, hint?: string) => HTMLElement} */
export const field = (label, control, hint) =>
  element("label", "field", element("span", "", label), hint && element("span", "faint", hint), control);

/** Moves the keyboard and a screen reader to something that is not a control.
 * @param {HTMLElement} target */
export function focusOn(target) {
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "nearest" });
}

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
