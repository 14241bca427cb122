// The cards of the review: a group of questions that mean the same, or an outdated pin.

import { counted, element, focusOn } from "./dom.js";
import { oneLine } from "./place.js";
import { resolveForm } from "./resolve.js";

/** @import {Logged, Pin} from "./types.js" */

/** @typedef {{canPin: boolean, onSaved: (questions: string[]) => void}} Context */

/** @type {(count: number) => string} */
const times = (count) => count === 1 ? "once" : counted(count, "time");

/** @type {(questions: Logged[]) => string} */
function tally(questions) {
  const declined = questions.reduce((sum, one) => sum + one.declined, 0);
  const wrong = questions.reduce((sum, one) => sum + one.marked_wrong, 0);
  const dates = questions.flatMap(({ first, last }) => [first ?? [], last ?? []].flat()).sort();
  const [first, last] = [dates[0], dates[dates.length - 1]];
  return [
    declined && `not answered ${times(declined)}`,
    wrong && `marked wrong ${times(wrong)}`,
    !first ? "no date" : first === last ? first : `${first} to ${last}`,
  ].filter(Boolean).join(" · ").replace(/^./, (letter) => letter.toUpperCase());
}

/** @type {(label: string, text: string) => HTMLElement} */
const detail = (label, text) => element("p", "passage", element("span", "faint", `${label}: `), text);

/** @type {(logged: Logged) => HTMLElement} */
const details = ({ understood_as, given, marked_wrong, comments }) => element("div", "details",
  understood_as && detail("Understood as", understood_as),
  given && marked_wrong > 0 && detail("Answer given", given),
  ...comments.map((comment) => detail("Comment", comment)));

/** Puts a receipt in the card's place, and takes the focus there.
 * @type {(card: HTMLElement, question: string, effect: string, ...rest: HTMLElement[]) => void} */
function replaceWithReceipt(card, question, effect, ...rest) {
  const receipt = element("p", "notice saved", element("strong", "", "Saved: "), question, element("span", "faint", effect));
  card.replaceWith(receipt, ...rest);
  focusOn(receipt);
}

/** @type {(questions: Logged[], context: Context) => HTMLElement} */
export function groupCard(questions, context) {
  const [first] = questions;
  const boxes = questions.map(() => element("input", { type: "checkbox", checked: true }));
  const wordings = questions.map((logged, at) => element("li", "",
    element("label", "choice", boxes[at], element("span", "", logged.question, " ", element("span", "faint", tally([logged])))),
    details(logged)));
  const form = resolveForm({
    question: first.understood_as ?? first.question,
    questions: () => questions.filter((_, at) => boxes[at].checked).map(({ question }) => question),
    canPin: context.canPin,
    onSaved(saved, effect) {
      const rest = questions.filter(({ question }) => !saved.includes(question));
      replaceWithReceipt(card, saved[0], effect, ...(rest.length ? [groupCard(rest, context)] : []));
      context.onSaved(saved);
    },
  });
  const card = element("article", "card",
    element("h3", "", first.question),
    element("p", "faint", tally(questions)),
    questions.length === 1 ? details(first) : element("fieldset", "",
      element("legend", "label", "Asked as (untick any that don’t belong)"), element("ul", "bare", ...wordings)),
    form);
  return card;
}

/** @type {(pin: Pin, canPin: boolean) => HTMLElement} */
export function pinCard({ question, answer, source }, canPin) {
  const card = element("article", "card outdated",
    element("h3", "", question),
    detail("Your answer was", answer),
    element("p", "faint", `That sentence is no longer in ${oneLine(source)}.`),
    resolveForm({
      question,
      questions: () => [question],
      canPin,
      isPin: true,
      onSaved: (_, effect) => replaceWithReceipt(card, question, effect),
    }));
  return card;
}
