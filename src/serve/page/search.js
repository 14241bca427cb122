// Shows the passages that a search finds: those with the words, and apart from them the near misses.

import { element, fill, plainButton } from "./dom.js";
import { request } from "./request.js";
import { opening, sourceLink } from "./sources.js";
import { stems } from "./support.js";

/** @import {Child} from "./dom.js" */
/** @import {Hit} from "./types.js" */

const [MOST_HITS, AT_A_TIME, NEAR_MISSES] = [50, 10, 3];
const [WORDS_BEFORE, WORDS] = [10, 40];
const COMMON = new Set(stems("a an and are can do does for how i in is it my of on or the to we what when who with you"));

/** The words around the first match, with every match marked. @type {(hit: Hit, matches: (text: string) => boolean) => HTMLElement} */
function snippet(hit, matches) {
  const words = hit.text.split(/\s+/);
  const start = Math.max(words.findIndex(matches) - WORDS_BEFORE, 0);
  const shown = words.slice(start, start + WORDS).flatMap((word, at) => [at > 0 && " ", matches(word) ? element("mark", "", word) : word]);
  return element("p", "passage faint", start > 0 && "… ", ...shown, words.length > start + WORDS && " …");
}

/** @type {(title: string, items: HTMLElement[], first: number) => Child[]} */
function batched(title, items, first) {
  const [list, more] = [element("ul", "bare rows"), element("div", "")];
  /** @param {number} count */
  function add(count) {
    const next = items.splice(0, count);
    list.append(...next);
    fill(more, items.length > 0 && plainButton(`Show more (${items.length} left)`, () => add(AT_A_TIME)[0].querySelector("a")?.focus()));
    return next;
  }
  return add(first).length ? [element("h3", "label", title), list, more] : [];
}

/** @type {(query: string) => Promise<Child[]>} */
export async function passageList(query) {
  /** @type {{hits: Hit[]}} */
  const { hits } = await request("search", { query, top_k: MOST_HITS });
  const telling = stems(query).filter((stem) => !COMMON.has(stem));
  const wanted = telling.length ? telling : stems(query);
  // A script without spaces has no words to compare.
  const matches = (/** @type {string} */ text) => text.includes(query) && /\p{Lo}/u.test(query)
    || stems(text).some((stem) => wanted.some((own) => own === stem || (own.length > 3 && stem.startsWith(own))));
  const isMatch = (/** @type {Hit} */ hit) => matches(`${hit.heading} ${hit.text}`);
  const found = hits.filter(isMatch).map((hit) => element("li", "", sourceLink(hit), snippet(hit, matches)));
  const near = hits.filter((hit) => !isMatch(hit)).slice(0, AT_A_TIME).map((hit) => element("li", "", sourceLink(hit), opening(hit)));
  return [
    !found.length && element("p", "", "No passage has these words."),
    ...batched("Passages with these words", found, AT_A_TIME),
    ...batched("Closest in meaning, without these words", near, NEAR_MISSES),
  ];
}
