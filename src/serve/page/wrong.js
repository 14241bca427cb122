// Marks an answer as wrong, with a comment for the keeper.

import { element, field, fill, focusOn, plainButton } from "./dom.js";
import { failure } from "./failure.js";
import { place } from "./place.js";
import { request } from "./request.js";
import { currentStatus } from "./status.js";

/** @import {Answer, Turn} from "./types.js" */

const LONGEST_COMMENT = 1000;

const thanks = () => element("p", "faint", "Marked as wrong. Thank you: the handbook’s keeper will see it.");

/** The button, and the place where its form opens.
 * @param {Turn} turn
 * @param {Answer} answer
 * @param {() => void} onMarked
 * @returns {{button?: HTMLElement, panel: HTMLElement}} */
export function wrongControls(turn, answer, onMarked) {
  if (turn.isMarkedWrong) return { panel: thanks() };
  const comment = element("textarea", { maxLength: LONGEST_COMMENT, rows: 2 });
  const send = element("button", "", "Send to the keeper");
  const problem = element("div", "");
  const form = element("form", { className: "panel", hidden: true },
    field("What is wrong? (optional)", comment,
      "Your question, this answer, your comment and the date are kept, with any names that they hold. Who sent them is not."),
    problem,
    element("div", "actions", send, plainButton("Cancel", () => setOpen(false))));
  const button = plainButton("Mark as wrong", () => setOpen(button.ariaExpanded !== "true"));
  button.ariaExpanded = "false";

  /** @param {boolean} isOpen */
  function setOpen(isOpen) {
    form.hidden = !isOpen;
    button.ariaExpanded = String(isOpen);
    (isOpen ? comment : button).focus();
    if (isOpen) form.scrollIntoView({ block: "nearest" });
  }

  form.onsubmit = async (event) => {
    event.preventDefault();
    send.disabled = true;
    try {
      await request("wrong", {
        question: turn.question,
        understood_as: answer.understood_as,
        answer: answer.answer,
        pin: answer.pinned ? answer.citations[0]?.heading : undefined,
        sources: answer.pinned ? [] : [...new Set(answer.citations.map(place))],
        comment: comment.value.trim() || undefined,
      });
    } catch (error) {
      fill(problem, failure(error, { contact: currentStatus()?.contact }));
      send.disabled = false;
      return send.focus();
    }
    onMarked();
    const thanked = thanks();
    form.replaceWith(thanked);
    button.remove();
    focusOn(thanked);
  };
  return { button, panel: form };
}
