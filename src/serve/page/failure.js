// Says what went wrong in words for staff, with the cause folded away for whoever runs askbook.

import { element, plainButton } from "./dom.js";
import { RequestError } from "./request.js";

/** @type {(message: string) => string} */
export const sentence = (message) => message.replace(/^./u, (first) => first.toUpperCase()).replace(/\.?$/, ".");

/** @type {(cause: string) => HTMLElement} */
export const forOperator = (cause) =>
  element("details", "", element("summary", "", "For whoever runs askbook"), element("p", "faint", sentence(cause)));

/** @param {unknown} error
 * @param {{retry?: () => void, contact?: string | null}} [remedies] */
export function failure(error, { retry, contact } = {}) {
  const cause = error instanceof Error ? error.message : String(error);
  const status = error instanceof RequestError ? error.status : undefined;
  const isAboutRequest = status !== undefined && status < 500;
  const what = status === undefined ? "askbook cannot be reached just now." : "askbook could not do that just now.";
  const whom = contact?.replace(/\.$/, "") ?? "whoever runs askbook";
  return element("div", "failure",
    element("p", { role: "alert" }, isAboutRequest ? sentence(cause) : `${what} If it keeps happening, tell ${whom}.`),
    retry && plainButton("Try again", retry),
    !isAboutRequest && forOperator(cause));
}
