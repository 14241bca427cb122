// One answer: what kind it is, its words, its sources, and what can be done with it.

import { element } from "./dom.js";
import { showParts } from "./parts.js";
import { shareButtons } from "./share.js";
import { sourceLink, sources } from "./sources.js";
import { currentStatus } from "./status.js";
import { wrongControls } from "./wrong.js";

/** @import {Child} from "./dom.js" */
/** @import {Answer, Hit, Turn} from "./types.js" */

/** @type {(kind: string, label: string, ...children: Child[]) => HTMLElement} */
export const card = (kind, label, ...children) =>
  element("div", `card ${kind}`, element("h3", "label", label), ...children);

/** Its class and its label. @type {(answer: Answer) => [string, string]} */
function kindOf(answer) {
  if (!answer.answered) return answer.reason ? ["refusal", "No answer"] : ["", "askbook"];
  if (answer.pinned) return ["pinned", "From the handbook’s keeper"];
  return answer.origin === "quoted" ? ["quoted", "Quoted from the documents"] : ["generated", "Answer"];
}

/** The answer, then whom to ask, and only then the reason and the other notes.
 * @type {(answer: Answer) => HTMLElement[]} */
function body(answer) {
  const contact = answer.notes.find((note) => note.startsWith("Please ask "));
  const remarks = [answer.reason ?? [], answer.notes.filter((note) => note !== contact)].flat();
  const words = answer.parts.length ? showParts(answer.parts, 4) : [element("p", "", answer.answer, contact && ` ${contact}`)];
  return [
    element(answer.origin === "quoted" ? "blockquote" : "div", "answer", ...words),
    ...remarks.map((remark) => element("p", "faint", remark)),
  ];
}

/** @type {(answer: Answer) => HTMLElement} */
export const uncheckedCard = (answer) => card("unchecked", "Without the documents · unchecked", ...body(answer));

/** The sections that the judge is reading, which can be opened meanwhile. @type {(hits: Hit[]) => HTMLElement} */
export const readingCard = (hits) =>
  card("waiting", "Reading…", element("ul", "bare", ...hits.map((hit) => element("li", "", sourceLink(hit)))));

/** Stands in for an answer that is still being worded. @type {(hit: Hit) => HTMLElement} */
export const evidenceCard = (hit) =>
  card("waiting", "Found, and being put into words…", element("blockquote", "passage", hit.text), sourceLink(hit));

/** @type {(turn: Turn, answer: Answer, onMarkedWrong: () => void) => HTMLElement} */
export function answerCard(turn, answer, onMarkedWrong) {
  const made = card(...kindOf(answer), ...body(answer), sources(answer));
  if (answer.answered) {
    const copied = element("div", { className: "faint", role: "status" });
    const wrong = currentStatus()?.logs_unanswered ? wrongControls(turn, answer, onMarkedWrong) : null;
    made.append(element("div", "",
      element("div", "actions", ...shareButtons(answer, copied), wrong?.button), copied, wrong?.panel));
  }
  return made;
}
