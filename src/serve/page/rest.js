// Opens the rest of a list that an answer has cut short.

import { element, fill, focusOn, plainButton } from "./dom.js";
import { failure } from "./failure.js";
import { showParts } from "./parts.js";
import { request } from "./request.js";

/** @import {Hit, Part, Segment} from "./types.js" */

/** As `quote_whole` in src/answer/expand.rs writes it. @type {(part?: Part) => boolean} */
export const isCutMark = (part) => part?.kind === "text" && /^… and (at least )?\d+ more$/.test(part.text);

/** What follows the marked words in their list, table or section. @type {(parts: Part[]) => Part[]} */
function afterMark(parts) {
  const at = parts.findLastIndex((part) => part.marked || (part.kind === "table" && part.marked_rows));
  const last = parts[at];
  if (!last) throw new Error("the document has changed, so ask again");
  if (last.kind === "table") return [{ ...last, rows: last.rows.slice(Math.max(...last.marked_rows ?? []) + 1), marked_rows: [] }];
  const end = parts.findIndex((part, own) => own > at + 1 && part.kind === "heading");
  return parts.slice(at + 1, end < 0 ? undefined : end);
}

/** @type {(label: string, cited: Hit) => HTMLElement} */
export function restButton(label, { path, id, text }) {
  const rest = element("div", "", plainButton(`${label}: show them`, show));
  async function show() {
    try {
      /** @type {Segment} */
      const { parts } = await request("document", { path, id, text });
      fill(rest, ...showParts(afterMark(parts), 4));
    } catch (error) {
      fill(rest, failure(error, { retry: show }));
    }
    focusOn(rest);
  }
  return rest;
}
