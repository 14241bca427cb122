// Shows where an answer is from. Each source opens its document, and no words are shown twice.

import { hitAddress } from "./address.js";
import { element } from "./dom.js";
import { linkLines } from "./parts.js";
import { filePlace, section } from "./place.js";

/** @import {Answer, Hit} from "./types.js" */

const OPENING_WORDS = 40;

/** @type {(hit: Hit) => HTMLElement} */
export const sourceLink = (hit) => element("a", { className: "source", href: hitAddress(hit) },
  element("span", "", section(hit)), " ", element("span", "faint", filePlace(hit)));

/** A hit's first words. @type {(hit: Hit) => HTMLElement} */
export function opening(hit) {
  const words = hit.text.split(/\s+/);
  return element("p", "passage faint", words.slice(0, OPENING_WORDS).join(" "), words.length > OPENING_WORDS && " …");
}

/** As `Answer::quotes` in src/answer/outcome.rs. @type {(answer: Answer, hit: Hit) => boolean} */
function quotes(answer, hit) {
  /** @type {(text: string) => string[]} */
  const words = (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [];
  const said = new Set(words(answer.answer));
  return answer.origin === "quoted" && words(hit.text).every((word) => said.has(word));
}

/** The citations of one section. Alone in its paragraph, a sentence is shown within it.
 * @type {(hits: Hit[], answer: Answer) => HTMLElement} */
function sectionSource(hits, answer) {
  const { before = "", text, after = "" } = hits[0];
  const isInParagraph = hits.length === 1 && !(before + text + after).includes("\n");
  const passages = hits.filter((hit) => !quotes(answer, hit)).map((hit) =>
    element("blockquote", "passage", isInParagraph && before, element("mark", "", hit.text), isInParagraph && after));
  return element("li", "", sourceLink(hits[0]), ...passages, ...linkLines(hits.flatMap((hit) => hit.links)));
}

/** @type {(title: string, items: HTMLElement[]) => HTMLElement} */
const titled = (title, items) =>
  element("div", "sources", element("h4", "label", title), element("ul", "bare", ...items));

/** @type {(answer: Answer) => HTMLElement | null} */
export function sources(answer) {
  // A pinned answer cites the keeper's file, which is not among the documents.
  if (answer.pinned) return null;
  if (answer.nearest.length) {
    const places = answer.nearest.map((hit, at) => element("li", "", sourceLink(hit), at === 0 && opening(hit)));
    return titled("Places to look (not an answer)", places);
  }
  /** @type {Map<string, Hit[]>} */
  const sections = new Map();
  for (const hit of answer.citations) {
    const key = JSON.stringify([hit.path, hit.heading, hit.page]);
    sections.set(key, [...(sections.get(key) ?? []), hit]);
  }
  const items = [...sections.values()].map((hits) => sectionSource(hits, answer));
  return items.length ? titled(items.length > 1 ? "Sources" : "Source", items) : null;
}
