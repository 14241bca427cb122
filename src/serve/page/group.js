// The cards of the review: a group of questions that mean the same, a reviewed question, or a pin.

import { counted, element, field, focusOn } from "./dom.js";
import { oneLine } from "./place.js";
import { resolveForm } from "./resolve.js";
import { undoButton } from "./undo.js";

/** @import {Child} from "./dom.js" */
/** @import {Complaint, Logged, Made, Pin} from "./types.js" */

/** `onChanged` is told how many questions stopped waiting, which is negative after an undo.
 * @typedef {{seen: number, pins: Pin[], onChanged: (closed: number) => void}} Context */

/** @type {(count: number) => string} */
const times = (count) => count === 1 ? "once" : counted(count, "time");

/** @type {(questions: Logged[]) => string} */
export function tally(questions) {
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

/** An answer that is complained of several times is shown once.
 * @type {(complaint: Complaint, at: number, all: Complaint[]) => Child[]} */
function complaint({ given, comment, pin, sources }, at, all) {
  const isNew = at === 0 || all[at - 1].given !== given;
  return [
    isNew && given && detail("Answer given", given),
    isNew && pin && detail("It came from your pin for", pin),
    isNew && sources.length > 0 && detail("It came from", sources.join("; ")),
    comment && detail("Comment", comment),
  ];
}

/** @type {(logged: Logged) => HTMLElement} */
const details = ({ typed, complaints }) =>
  element("div", "details", typed && detail("Typed as a follow-up", typed), ...complaints.flatMap(complaint));

/** Puts a receipt in the card's place, and takes the focus there. Undoing brings the card back.
 * @type {(card: HTMLElement, saved: {made: Made, effect: string}, anew: () => HTMLElement, ...rest: HTMLElement[]) => void} */
function replaceWithReceipt(card, { made, effect }, anew, ...rest) {
  const receipt = element("div", "notice saved",
    element("strong", "", "Saved: "), made.before[0][0], element("span", "faint", effect),
    made.still_waiting.length > 0 && element("p", "warning", "It was asked or marked wrong again meanwhile, so it is still waiting. Reload to see why."),
    undoButton(made, () => {
      const back = anew();
      receipt.replaceWith(back);
      focusOn(back);
    }));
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
  const ticked = () => questions.filter((_, at) => boxes[at].checked);
  const blamed = questions.flatMap(({ complaints }) => complaints.map(({ pin }) => pin));
  const pins = context.pins.filter(({ question }) => blamed.includes(question));
  const form = resolveForm({
    question: first.question,
    questions: () => ticked().map(({ question }) => question),
    others: ["dismissed"],
    seen: context.seen,
    onSaved(made, effect) {
      const [saved, rest] = [ticked(), questions.filter((logged) => !ticked().includes(logged))];
      const closed = saved.length - made.still_waiting.length;
      const anew = () => (context.onChanged(-closed), groupCard(saved, context));
      replaceWithReceipt(card, { made, effect }, anew, ...(rest.length ? [groupCard(rest, context)] : []));
      context.onChanged(closed);
    },
  });
  const card = element("article", "card",
    element("h3", "", first.question),
    element("p", "faint", tally(questions)),
    questions.length === 1 ? details(first) : element("fieldset", "",
      element("legend", "label", "Asked as (untick any that don’t belong)"), element("ul", "bare", ...wordings)),
    ...pins.map((pin) => element("p", "", element("a", { href: `#pins=${encodeURIComponent(pin.question)}` }, `Correct the pin for “${pin.question}”`))),
    form);
  return card;
}

/** The form is made only when it is opened, since a list may be long.
 * @type {(makeForm: () => HTMLElement) => HTMLElement} */
function changing(makeForm) {
  const fold = element("details", "", element("summary", "", "Edit or remove"));
  fold.addEventListener("toggle", () => fold.append(makeForm()), { once: true });
  return fold;
}

/** @type {(logged: Logged, context: Context) => HTMLElement} */
export function reviewedCard(logged, context) {
  const { question, known } = logged;
  const expected = known && (known.all_of.length ? known.all_of : known.answers).join(", ");
  const answer = context.pins.find((pin) => pin.question === question)?.answer ?? undefined;
  const card = element("article", "card",
    element("h3", "", question),
    element("p", "faint", tally([logged])),
    known ? detail("A right answer holds", expected || "“I don’t know”, as the handbook is silent") : element("p", "", "Dismissed."),
    details(logged),
    changing(() => resolveForm({
      question, answer, keyWords: expected === answer ? "" : expected ?? "",
      questions: () => [question], others: ["removed"], seen: context.seen,
      onSaved: (made, effect) => replaceWithReceipt(card, { made, effect }, () => reviewedCard(logged, context)),
    })));
  return card;
}

/** @type {(pin: Pin, context: Context, isOutdated?: boolean) => HTMLElement} */
export function pinCard(pin, context, isOutdated = false) {
  const { question, answer, source, file, line } = pin;
  const form = () => resolveForm({
    question, answer: answer ?? "", questions: () => [question], others: ["unpinned"], seen: context.seen,
    onSaved: (made, effect) => replaceWithReceipt(card, { made, effect }, () => pinCard(pin, context, isOutdated)),
  });
  const origin = line ? `Line ${line} of ${oneLine(file)}.` : "Made in review.";
  const card = element("article", isOutdated ? "card outdated" : "card pinned",
    element("h3", "", question),
    detail(isOutdated ? "Your answer was" : "Staff get", answer ?? "“I don’t know.”"),
    element("p", "faint", origin, source && ` From ${oneLine(source)}${isOutdated ? ", which has changed or is superseded" : ""}.`),
    isOutdated ? form() : changing(form));
  return card;
}

/** @type {(context: Context) => HTMLElement} */
export function newPinCard(context) {
  const question = element("input", { type: "text", autocomplete: "off", maxLength: 2000 });
  const card = element("details", "", element("summary", "", "Pin an answer to a new question"),
    field("The question", question),
    resolveForm({
      question: "", questions: () => question.value.trim() ? [question.value.trim()] : [], others: [], seen: context.seen,
      onSaved: (made, effect) => replaceWithReceipt(card, { made, effect }, () => element("p", "notice", "Undone."), newPinCard(context)),
    }));
  return card;
}
