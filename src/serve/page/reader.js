// Shows a document as askbook read it, one segment at a time, with the cited place marked.

import { headingAddress, segmentAddress } from "./address.js";
import { element, fill, plainButton } from "./dom.js";
import { failure } from "./failure.js";
import { showParts } from "./parts.js";
import { oneLine, pageName } from "./place.js";
import { request } from "./request.js";
import { currentStatus } from "./status.js";

/** @import {Part, Segment} from "./types.js" */

/** The file comes with the token, so it is fetched here and then opened. @type {(path: string, page: number) => HTMLElement} */
function originalButton(path, page) {
  const problem = element("div", "");
  async function open() {
    // A window may only be opened at once.
    const opened = window.open();
    try {
      const file = await request("original", { path }, { isFile: true, patience: 300 });
      opened?.location.replace(`${URL.createObjectURL(file)}#page=${page}`);
    } catch (error) {
      opened?.close();
      fill(problem, failure(error));
    }
  }
  return element("span", "", " · ", plainButton("Open the original page", open), problem);
}

/** @type {(read: Segment) => HTMLElement | false} */
function contents({ path, contents }) {
  const items = contents.filter(({ level }) => level <= 2).map(({ text, level, number }) =>
    element("li", `level-${level}`, element("a", { href: headingAddress(path, number, level) }, text)));
  return items.length > 1 && element("details", "contents", element("summary", "", "Contents"), element("ul", "bare", ...items));
}

/** The text, with a line wherever a page or a slide of the file begins. @type {(read: Segment) => HTMLElement[]} */
function text({ path, parts, linked }) {
  const hasOriginal = currentStatus()?.offers_originals && /\.pdf$/i.test(path);
  /** @type {Part[][]} */
  const pages = [];
  for (const part of parts) {
    if (pages.length && pages[pages.length - 1][0].page === part.page) pages[pages.length - 1].push(part);
    else pages.push([part]);
  }
  return pages.flatMap((onPage) => {
    const { page, page_label } = onPage[0];
    const start = page ? [element("div", "page-start faint", pageName(path, page, page_label), hasOriginal && originalButton(path, page))] : [];
    return [...start, ...showParts(onPage, 3, { linked })];
  });
}

/** @type {(text: string) => string} */
const letters = (text) => text.toLowerCase().replace(/%../g, "").replace(/[^\p{L}\p{N}]/gu, "");

/** The heading that the address names has the class "target". @type {(address: URLSearchParams) => Promise<HTMLElement>} */
export async function openDocument(address) {
  /** @type {(name: string) => number} */
  const number = (name) => Math.max(Number.parseInt(address.get(name) ?? ""), 0);
  const asked = { path: address.get("document"), id: address.get("id"), text: address.get("text"), segment: number("segment") || null };
  /** @type {Segment} */
  let read = await request("document", { ...asked, at: number("at") });
  const heading = read.contents.find((own) => letters(own.text) === letters(address.get("heading") ?? "")
    || (own.number === number("at") && own.level === number("level")));
  if (heading && address.has("heading") && read.segments > 1) read = await request("document", { ...asked, at: heading.number });
  const sheet = element("div", "sheet", ...text(read));
  sheet.querySelector(`#at-${heading?.number}-${heading?.level}`)?.classList.add("target");
  const problems = currentStatus()?.problems.filter(({ path }) => path === read.path) ?? [];
  const { segment, segments } = read;
  /** @type {(to: number, label: string) => HTMLElement} */
  const turn = (to, label) => element("a", { className: "turn", href: segmentAddress(to) }, `${label}: part ${to} of ${segments}`);
  return element("div", "",
    element("h2", "title", oneLine(read.title || read.path)),
    element("p", "faint", `${oneLine(read.path)}, as askbook read it`, segments > 1 && ` · part ${segment} of ${segments}`),
    address.has("id") && !read.found
      && element("p", "notice", "This document has changed, and those words are no longer in it. Ask again for today’s answer."),
    ...problems.map(({ reason }) => element("p", "notice warning", `A part of this file is missing here: ${reason}.`)),
    contents(read),
    segment > 1 && turn(segment - 1, "Earlier text"),
    sheet,
    segment < segments ? turn(segment + 1, "The document goes on") : element("p", "end faint", "End of the document"));
}
