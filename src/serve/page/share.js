// Copies an answer with its source, or a link that asks the same question.

import { askLink } from "./address.js";
import { element, field, fill, plainButton, printable } from "./dom.js";
import { place } from "./place.js";

/** @import {Answer, Turn} from "./types.js" */

export const CHANGED = "The source of this answer has changed since it was given.";

/** A follow-up makes sense to a colleague only as it was understood. @type {(turn: Turn, answer: Answer) => string} */
const standalone = (turn, answer) => answer.understood_as ?? (turn.question.includes(answer.question) ? turn.question : answer.question);

/** The notes go with it, since they may limit the answer. @type {(turn: Turn, answer: Answer) => string} */
function withSource(turn, answer) {
  const links = answer.citations.flatMap((hit) => hit.links).filter(({ target }) => /^(https?|mailto):/i.test(target));
  const places = answer.pinned ? ["the handbook’s keeper"] : new Set(answer.citations.map(place));
  return printable([
    standalone(turn, answer),
    ...(turn.hasChanged ? [CHANGED] : []),
    answer.answer,
    ...new Set(links.map(({ text, target }) => `${text}: ${target}`)),
    ...answer.notes.filter((note) => note !== `Understood as: ${answer.understood_as}`),
    ...[...places].map((name) => `Source: ${name}`),
    ...(answer.sample ? ["This is from askbook’s fictional sample handbook."] : []),
    askLink(standalone(turn, answer)),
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

/** @type {(turn: Turn, answer: Answer, outcome: HTMLElement) => HTMLElement[]} */
export const shareButtons = (turn, answer, outcome) => [
  plainButton("Copy answer", () => copy(withSource(turn, answer), outcome, "Copied, with its source.")),
  plainButton("Copy link", () => copy(askLink(standalone(turn, answer)), outcome, "Link copied. It asks this question for whoever opens it.")),
];
