// The form in which the keeper says what the answer to some questions is.

import { element, field, fill } from "./dom.js";
import { failure } from "./failure.js";
import { request } from "./request.js";
import { sentencePicker } from "./sentences.js";

/** @import {Made, Outcome, Resolution} from "./types.js" */

/** Each one's label, and what saving does. @type {Record<Outcome, [string, string]>} */
const OUTCOMES = {
  sentence: ["Pick from the handbook", "Staff get these words from now on, marked as yours, and they are kept as a test question."],
  written: ["Write an answer", "Staff get this answer from now on, marked as yours, and it is kept as a test question."],
  silent: ["The handbook is silent", "Staff get “I don’t know”, and it is kept as a test question with that answer."],
  dismissed: ["Dismiss", "It leaves this list until it is asked again. Nothing else changes."],
  unpinned: ["Remove the pin", "Staff get the handbook’s answer again."],
  removed: ["Remove the question", "It is no longer a test question, and has no pin from the review."],
};

/** @typedef {object} Subject
 * @property {string} question What the search for a sentence begins with.
 * @property {() => string[]} questions Those that the answer is for.
 * @property {Outcome[]} others The outcomes besides picking, writing and silence.
 * @property {string} [answer] The one that is being edited.
 * @property {string} [keyWords]
 * @property {number} seen The revision of the log that is shown.
 * @property {(made: Made, effect: string) => void} onSaved */

/** @type {(subject: Subject) => HTMLElement} */
export function resolveForm(subject) {
  const picker = sentencePicker(subject.question);
  const written = element("textarea", { rows: 3, value: subject.answer ?? "" });
  const expected = element("input", { type: "text", autocomplete: "off", value: subject.keyWords ?? "" });
  const writtenField = field("Your answer", written);
  const expectedField = field("Key words (optional)", expected, "Words that any right answer must hold, with commas between: “28 days, in writing”.");
  const save = element("button", "", "Save");
  const [panel, problem] = [element("div", { className: "panel", hidden: true }), element("div", "")];
  /** @type {Outcome} */
  let outcome = "dismissed";

  /** @param {Outcome} chosen */
  function choose(chosen) {
    outcome = chosen;
    const fields = chosen === "sentence" ? [picker.panel, expectedField] : chosen === "written" ? [writtenField, expectedField] : [];
    fill(problem);
    fill(panel, ...fields, element("p", "faint", OUTCOMES[chosen][1]), problem, save);
    panel.hidden = false;
    if (chosen === "sentence") picker.open();
  }

  /** What to send, or else what is missing. @returns {Resolution | string} */
  function resolution() {
    const [hit, answer, keyWords] = [picker.picked(), written.value.trim(), expected.value.trim() || undefined];
    if (!subject.questions().length) return subject.question ? "Tick at least one question." : "Write the question first.";
    if (outcome === "sentence") return hit ? { outcome, answer: hit.text, source: hit.path, expected: keyWords } : "Pick a sentence or a passage first.";
    if (outcome === "written") return answer ? { outcome, answer, expected: keyWords } : "Write the answer first.";
    return { outcome };
  }

  /** @type {Outcome[]} */
  const offered = ["sentence", "written", "silent", ...subject.others];
  const choices = offered.map((value) => element("label", "choice option",
    element("input", { type: "radio", name: "outcome", onchange: () => choose(value) }), OUTCOMES[value][0]));
  const form = element("form", "",
    element("fieldset", "", element("legend", "label", "What is the answer?"), element("div", "outcomes", ...choices)), panel);
  form.oninput = () => fill(problem);
  form.onsubmit = async (event) => {
    event.preventDefault();
    const [chosen, questions] = [resolution(), subject.questions()];
    if (typeof chosen === "string") return fill(problem, element("p", { className: "warning", role: "alert" }, chosen));
    save.disabled = true;
    try {
      subject.onSaved(await request("review/resolve", { questions, ...chosen, seen: subject.seen }), OUTCOMES[chosen.outcome][1]);
    } catch (error) {
      fill(problem, failure(error));
      save.disabled = false;
      save.focus();
    }
  };
  return form;
}
