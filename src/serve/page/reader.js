// Shows a document as askbook read it, one segment at a time, with the cited place marked.

import { segmentAddress } from "./address.js";
import { element } from "./dom.js";
import { showParts } from "./parts.js";
import { oneLine, pageName } from "./place.js";
import { request } from "./request.js";

/** @import {Part, Segment} from "./types.js" */

/** The text, with a line wherever a page or a slide of the file begins. @type {(read: Segment) => HTMLElement[]} */
function text({ path, parts }) {
  /** @type {Part[][]} */
  const pages = [];
  for (const part of parts) {
    if (pages.length && pages[pages.length - 1][0].page === part.page) pages[pages.length - 1].push(part);
    else pages.push([part]);
  }
  return pages.flatMap((onPage) => {
    const { page, page_label } = onPage[0];
    return [...(page ? [element("p", "page-start faint", pageName(path, page, page_label))] : []), ...showParts(onPage, 3)];
  });
}

/** @type {(address: URLSearchParams) => Promise<HTMLElement>} */
export async function openDocument(address) {
  /** @type {Segment} */
  const read = await request("document", {
    path: address.get("document"),
    id: address.get("id"),
    text: address.get("text"),
    segment: Math.max(Number.parseInt(address.get("segment") ?? ""), 0) || null,
  });
  const { segment, segments } = read;
  /** @type {(to: number, label: string) => HTMLElement} */
  const turn = (to, label) => element("a", { className: "turn", href: segmentAddress(to) }, `${label}: part ${to} of ${segments}`);
  return element("div", "",
    element("h2", "title", oneLine(read.title || read.path)),
    element("p", "faint", `${oneLine(read.path)}, as askbook read it`, segments > 1 && ` · part ${segment} of ${segments}`),
    address.has("id") && !read.found
      && element("p", "notice", "This document has changed, and those words are no longer in it. Ask again for today’s answer."),
    segment > 1 && turn(segment - 1, "Earlier text"),
    element("div", "sheet", ...text(read)),
    segment < segments ? turn(segment + 1, "The document goes on") : element("p", "end faint", "End of the document"));
}
