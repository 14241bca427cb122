// One answer: what kind it is, its words, its sources, and what can be done with it.

import { element, plainButton } from "./dom.js";
import { showParts } from "./parts.js";
import { isCutMark, restButton } from "./rest.js";
import { CHANGED, shareButtons } from "./share.js";
import { sources } from "./sources.js";
import { currentStatus } from "./status.js";
import { linkSentences } from "./support.js";
import { wrongControls } from "./wrong.js";

/** @import {Child} from "./dom.js" */
/** @import {Answer, Turn} from "./types.js" */

/** @type {(kind: string, label: string, ...children: Child[]) => HTMLElement} */
export const card = (kind, label, ...children) =>
  element("div", `card ${kind}`, element("h3", "label", label), ...children);

/** Its class and its label. @type {(answer: Answer) => [string, string]} */
function kindOf(answer) {
  if (!answer.answered) return answer.reason ? ["refusal", "No answer"] : ["", "askbook"];
  if (answer.pinned) return ["pinned", "From the handbook’s keeper"];
  return answer.origin === "quoted" ? ["quoted", "Quoted from the documents"] : ["generated", "Answer"];
}

/** A quotation of one place needs no link but its source. @type {(answer: Answer) => HTMLElement[]} */
function linkedParts({ parts, citations, origin, pinned }) {
  const isLinked = !pinned && (origin === "generated" || citations.length > 1);
  const words = isLinked ? (/** @type {string} */ text) => linkSentences(text, citations) : undefined;
  const [cut, cited] = [parts.findIndex(isCutMark), citations.at(-1)];
  if (cut < 0 || !cited) return showParts(parts, 4, { words });
  const label = /** @type {{text: string}} */ (parts[cut]).text;
  return [...showParts(parts.slice(0, cut), 4, { words }), restButton(label, cited), ...showParts(parts.slice(cut + 1), 4, { words })];
}

/** The answer, then whom to ask, and only then the reason and the other notes.
 * @type {(answer: Answer) => HTMLElement[]} */
function body(answer) {
  const contact = answer.notes.find((note) => note.startsWith("Please ask "));
  const remarks = [answer.reason ?? [], answer.notes.filter((note) => note !== contact || answer.parts.length)].flat();
  const words = answer.parts.length ? linkedParts(answer) : [element("p", "", answer.answer, contact && ` ${contact}`)];
  return [
    element(answer.origin === "quoted" ? "blockquote" : "div", "answer", ...words),
    ...remarks.map((remark) => element("p", "faint", remark)),
  ];
}

/** @type {(answer: Answer) => HTMLElement} */
export const uncheckedCard = (answer) => card("unchecked", "Without the documents · unchecked", ...body(answer));

/** @param {Turn} turn
 * @param {Answer} answer
 * @param {{onMarkedWrong: () => void, reply: (text: string) => void, askAgain: () => void}} acts */
export function answerCard(turn, answer, { onMarkedWrong, reply, askAgain }) {
  const outdated = turn.hasChanged && element("p", "notice warning", `${CHANGED} `, plainButton("Ask again", askAgain));
  const made = card(...kindOf(answer), outdated, ...body(answer), sources(answer));
  if (answer.choices) {
    made.append(element("div", "actions choices",
      ...answer.choices.map((choice) => element("button", { type: "button", className: "second", onclick: () => reply(choice) }, choice))));
  }
  if (answer.answered) {
    const copied = element("div", { className: "faint", role: "status" });
    const wrong = currentStatus()?.logs_unanswered ? wrongControls(turn, answer, onMarkedWrong) : null;
    made.append(element("div", "",
      element("div", "actions", ...shareButtons(turn, answer, copied), wrong?.button), copied, wrong?.panel));
  }
  return made;
}
