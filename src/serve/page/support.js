// Makes each sentence of an answer a link to the words that it rests on.

import { hitAddress } from "./address.js";
import { element } from "./dom.js";
import { place } from "./place.js";

/** @import {Hit} from "./types.js" */

/** Their first letters stand for their stems. @type {(text: string) => string[]} */
export const stems = (text) => (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => word.slice(0, 5));

/** @type {(text: string, citations: Hit[]) => (HTMLElement | string)[]} */
export function linkSentences(text, citations) {
  const cited = citations.map((hit) => new Set(stems(hit.text)));
  return [...new Intl.Segmenter("en", { granularity: "sentence" }).segment(text)].flatMap(({ segment }) => {
    const shared = cited.map((own) => stems(segment).filter((stem) => own.has(stem)).join("").length);
    const hit = citations[shared.indexOf(Math.max(1, ...shared))];
    const words = segment.trimEnd();
    return hit ? [element("a", { className: "support", href: hitAddress(hit), title: place(hit) }, words), segment.slice(words.length)] : [segment];
  });
}
