// Takes back a decision.

import { element, fill, plainButton } from "./dom.js";
import { failure } from "./failure.js";
import { request } from "./request.js";

/** @import {Made} from "./types.js" */

/** @type {(made: Made, onUndone: () => void) => HTMLElement} */
export function undoButton({ id }, onUndone) {
  const problem = element("div", "");
  const undo = () => request("review/undo", { id }).then(onUndone, (error) => fill(problem, failure(error)));
  return element("div", "", plainButton("Undo", undo), problem);
}
