// Shows the paragraphs, headings, lists, tables and code of an answer or a document.

import { pageAddress } from "./address.js";
import { element } from "./dom.js";

/** @import {Link, Part} from "./types.js" */

/** @typedef {{linked?: Record<string, string>, words?: (text: string) => (Node | string)[]}} Extras
 * The documents that links lead to, and what to make of a text. */

/** Only the handbook's pages, and web and mail addresses, become links. @type {(link: Link, linked?: Record<string, string>) => HTMLElement} */
function linkLine({ text, target }, linked = {}) {
  if (Object.hasOwn(linked, target)) return element("span", "link faint", "See ", element("a", { href: pageAddress(linked[target], target) }, text));
  const isSafe = /^(https?:\/\/|mailto:)/i.test(target);
  return element("span", "link faint", text !== target && `${text}: `,
    isSafe ? element("a", { href: target, target: "_blank", rel: "noreferrer" }, target) : target);
}

/** Each with its address in view, and once. @type {(links?: Link[], linked?: Record<string, string>) => HTMLElement[]} */
export const linkLines = (links = [], linked) =>
  [...new Map(links.map((link) => [link.target, link])).values()].map((link) => linkLine(link, linked));

/** @type {(part: Part & {text: string}, extras: Extras) => (Node | string)[]} */
function content({ text, marked, links }, { linked, words = (/** @type {string} */ own) => [own] }) {
  return [...(marked ? [marked[0], element("mark", "", marked[1]), marked[2]] : words(text)), ...linkLines(links, linked)];
}

/** @type {(part: Part & {kind: "table"}, extras: Extras) => HTMLElement} */
function table({ columns, rows, marked_rows = [], links }, { linked }) {
  const names = columns.map((name) => name ? element("th", { scope: "col" }, name) : element("td", ""));
  const body = rows.map((cells, at) => element("tr", "", ...cells.map((cell) =>
    element("td", "", cell && marked_rows.includes(at) ? element("mark", "", cell) : cell))));
  return element("div", { className: "wide", tabIndex: 0, role: "group", ariaLabel: "Table" },
    element("table", "", names.length > 0 && element("thead", "", element("tr", "", ...names)), element("tbody", "", ...body)),
    ...linkLines(links, linked));
}

/** @param {Part[]} parts
 * @param {number} level Of the outermost headings.
 * @param {Extras} [extras]
 * @returns {HTMLElement[]} */
export function showParts(parts, level, extras = {}) {
  const shown = [];
  /** The open list at each depth. @type {HTMLElement[]} */
  let lists = [];
  for (const part of parts) {
    if (part.kind === "item") {
      const depth = Math.min(part.depth, lists.length);
      const number = Number.parseInt(part.marker);
      const tag = Number.isNaN(number) ? "ul" : "ol";
      lists = lists.slice(0, lists[depth]?.localName === tag ? depth + 1 : depth);
      if (!lists[depth]) {
        lists.push(element(tag, ""));
        if (depth) lists[depth - 1].lastElementChild?.append(lists[depth]);
        else shown.push(lists[0]);
      }
      lists[depth].append(element("li", tag === "ol" ? { value: number } : "", ...content(part, extras)));
      continue;
    }
    lists = [];
    if (part.kind === "table") {
      shown.push(table(part, extras));
    } else if (part.kind === "code") {
      shown.push(element("pre", { className: "wide", tabIndex: 0 }, element("code", "", ...content(part, {}))));
    } else if (part.kind === "heading") {
      const tag = /** @type {"h6"} */ (`h${Math.min(level + (part.level ?? 1) - 1, 6)}`);
      shown.push(element(tag, part.level ? { id: `at-${part.number}-${part.level}` } : "", ...content(part, { linked: extras.linked })));
    } else {
      shown.push(element("p", "", ...content(part, extras)));
    }
  }
  return shown;
}
