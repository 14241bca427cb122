// The form in which the keeper says what the answer to some questions is.

import { element, field, fill } from "./dom.js";
import { failure } from "./failure.js";
import { request } from "./request.js";
import { sentencePicker } from "./sentences.js";

/** @import {Outcome, Resolution} from "./types.js" */

/** @type {[Outcome, string][]} */
const OUTCOMES = [
  ["sentence", "Pick the sentence"],
  ["written", "Write an answer"],
  ["silent", "The handbook is silent"],
  ["dismissed", "Dismiss"],
];

/** @typedef {object} Subject
 * @property {string} question What the search for a sentence begins with.
 * @property {() => string[]} questions Those that the answer is for.
 * @property {boolean} canPin
 * @property {boolean} [isPin] It is an outdated pin, which is replaced or removed.
 * @property {(questions: string[], effect: string) => void} onSaved */

/** What saving does. @type {(outcome: Outcome, subject: Subject) => string} */
function effect(outcome, { canPin, isPin }) {
  if (outcome === "dismissed") return isPin ? "The pinned answer is removed." : "It leaves this list, and nothing else changes.";
  if (outcome === "silent") {
    return `${isPin ? "The pinned answer is removed. " : ""}It is kept as a test question whose right answer is “I don’t know.”`;
  }
  return canPin
    ? "Staff get this answer from now on, marked as yours, and it is kept as a test question."
    : "It is kept as a test question. What staff are told does not change.";
}

/** @type {(subject: Subject) => HTMLElement} */
export function resolveForm(subject) {
  const picker = sentencePicker(subject.question);
  const written = element("textarea", { rows: 3 });
  const expected = element("input", { type: "text", autocomplete: "off" });
  const writtenField = field("Your answer", written);
  const expectedField = field("Key words (optional)", expected, "Words that any right answer must hold, such as “28 days”.");
  const save = element("button", "", "Save");
  const [panel, problem] = [element("div", { className: "panel", hidden: true }), element("div", "")];
  /** @type {Outcome} */
  let outcome = "dismissed";

  /** @param {Outcome} chosen */
  function choose(chosen) {
    outcome = chosen;
    const fields = { sentence: [picker.panel, expectedField], written: [writtenField, expectedField], silent: [], dismissed: [] };
    fill(problem);
    fill(panel, ...fields[chosen], element("p", "faint", effect(chosen, subject)), problem, save);
    panel.hidden = false;
    if (chosen === "sentence") picker.open();
  }

  /** What to send, or else what is missing. @returns {Resolution | string} */
  function resolution() {
    const [hit, answer, keyWords] = [picker.picked(), written.value.trim(), expected.value.trim() || undefined];
    if (!subject.questions().length) return "Tick at least one question.";
    if (outcome === "sentence") return hit ? { outcome, answer: hit.text, source: hit.path, expected: keyWords } : "Pick a sentence first.";
    if (outcome === "written") return answer ? { outcome, answer, expected: keyWords } : "Write the answer first.";
    return { outcome };
  }

  const choices = OUTCOMES.map(([value, label]) => element("label", "choice option",
    element("input", { type: "radio", name: "outcome", onchange: () => choose(value) }), label));
  const form = element("form", "",
    element("fieldset", "", element("legend", "label", "What is the answer?"), element("div", "outcomes", ...choices)), panel);
  form.oninput = () => fill(problem);
  form.onsubmit = async (event) => {
    event.preventDefault();
    const [chosen, questions] = [resolution(), subject.questions()];
    if (typeof chosen === "string") return fill(problem, element("p", { className: "warning", role: "alert" }, chosen));
    save.disabled = true;
    try {
      const removesPin = subject.isPin && chosen.outcome === "dismissed";
      await request("review/resolve", { questions, ...chosen, outcome: removesPin ? "unpinned" : chosen.outcome });
      subject.onSaved(questions, effect(chosen.outcome, subject));
    } catch (error) {
      fill(problem, failure(error));
      save.disabled = false;
      save.focus();
    }
  };
  return form;
}
