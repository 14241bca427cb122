// Copies an answer with its source, or a link that asks the same question.

import { askLink } from "./address.js";
import { element, field, fill, plainButton, printable } from "./dom.js";
import { place } from "./place.js";

/** @import {Answer} from "./types.js" */

/** A follow-up makes sense to a colleague only as it was understood. @type {(answer: Answer) => string} */
const standalone = (answer) => answer.understood_as ?? answer.question;

/** The notes go with it, since they may limit the answer. @type {(answer: Answer) => string} */
function withSource(answer) {
  const places = answer.pinned ? ["the handbook’s keeper"] : new Set(answer.citations.map(place));
  return printable([
    standalone(answer),
    answer.answer,
    ...answer.notes.filter((note) => note !== `Understood as: ${answer.understood_as}`),
    ...[...places].map((name) => `Source: ${name}`),
    ...(answer.sample ? ["This is from askbook’s fictional sample handbook."] : []),
    askLink(standalone(answer)),
  ].join("\n"));
}

/** Without TLS a page has no `navigator.clipboard`, and copies from a selection instead.
 * @type {(text: string, outcome: HTMLElement, done: string) => Promise<void>} */
async function copy(text, outcome, done) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    const button = /** @type {HTMLElement} */ (document.activeElement);
    const box = element("textarea", { value: text, readOnly: true, rows: 4 });
    fill(outcome, field("Copy it from here", box));
    box.focus();
    box.select();
    if (!document.execCommand("copy")) return;
    button.focus();
  }
  fill(outcome, done);
}

/** @type {(answer: Answer, outcome: HTMLElement) => HTMLElement[]} */
export const shareButtons = (answer, outcome) => [
  plainButton("Copy answer", () => copy(withSource(answer), outcome, "Copied, with its source.")),
  plainButton("Copy link", () => copy(askLink(standalone(answer)), outcome, "Link copied. It asks this question for whoever opens it.")),
];
