// Lets the keeper search the documents, and pick the sentence or the passage that answers a question.

import { element, fill } from "./dom.js";
import { failure } from "./failure.js";
import { place } from "./place.js";
import { request } from "./request.js";

/** @import {Hit} from "./types.js" */

/** @param {string} question The first query.
 * @returns {{panel: HTMLElement, open: () => void, picked: () => Hit | undefined}} */
export function sentencePicker(question) {
  const query = element("input", { type: "search", value: question, maxLength: 2000, ariaLabel: "Search for the sentence" });
  const results = element("div", { ariaLive: "polite" });
  /** @type {Hit | undefined} */
  let picked;

  /** @type {(hit: Hit) => HTMLElement} */
  const option = (hit) => element("label", "choice option",
    element("input", { type: "radio", name: "sentence", onchange: () => (picked = hit) }),
    element("span", "", element("span", "passage", hit.text), element("span", "faint", place(hit))));

  /** @type {(title: string, hits: Hit[]) => HTMLElement} */
  const options = (title, hits) => element("fieldset", "", element("legend", "label", title), ...hits.map(option));

  async function search() {
    if (!(query.value.trim() || question)) return;
    const waiting = element("p", "faint", "Looking in the documents…");
    picked = undefined;
    fill(results, waiting);
    const found = await request("review/sentences", { query: query.value.trim() || question }).then(
      ({ hits, passages }) => hits.length
        ? element("div", "", options("Likeliest sentences", hits), passages.length > 0 && options("Whole passages and lists", passages))
        : element("p", "", "No sentence matches. Try other words."),
      (error) => failure(error, { retry: search }));
    // After a later search has begun, this has no parent, and nothing is replaced.
    waiting.replaceWith(found);
  }

  // Enter searches here, and does not save the form that this is in.
  query.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    search();
  };
  const button = element("button", { type: "button", className: "second", onclick: search }, "Search");
  return {
    panel: element("div", "", element("div", "row", query, button), results),
    open: () => results.firstChild || search(),
    picked: () => picked,
  };
}
