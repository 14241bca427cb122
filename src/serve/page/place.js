// Names a place in a document, as `Hit::place` does in src/document.rs.

/** @import {Hit} from "./types.js" */

/** A file's name stays on one line. @type {(name: string) => string} */
export const oneLine = (name) => name.replaceAll("\n", "\\n").replaceAll("\t", "\\t");

/** @type {(path: string, page: number, label?: string) => string} */
export function pageName(path, page, label) {
  if (label) return `page ${label} (${page} of the file)`;
  return `${/\.(pp[ts][xm]|odp)$/i.test(path) ? "slide" : "page"} ${page}`;
}

/** @type {(hit: Hit) => string} */
export function filePlace({ path, page, page_label, line }) {
  return oneLine(page ? `${path}, ${pageName(path, page, page_label)}` : line ? `${path}:${line}` : path);
}

/** @type {(hit: Hit) => string} */
export const section = (hit) => oneLine(hit.heading.replaceAll(" > ", " › ") || hit.path);

/** @type {(hit: Hit) => string} */
export const place = (hit) => hit.heading ? `${section(hit)} · ${filePlace(hit)}` : filePlace(hit);
