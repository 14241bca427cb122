// Follows the server's status, and says calmly when answers may be late or behind the documents.

import { documentAddress } from "./address.js";
import { byId, counted, element, fill } from "./dom.js";
import { failure, forOperator } from "./failure.js";
import { oneLine } from "./place.js";
import { pause, request } from "./request.js";

/** @import {Status} from "./types.js" */

const TOPICS = 12;

/** @type {Status | undefined} */
let status;

/** Tells of a "change" in the documents, and of an example to "ask". */
export const events = new EventTarget();

export const currentStatus = () => status;

/** @type {(now: Status) => string} */
function activity({ ready, activity, pending, stale }) {
  if (!ready && !stale) return `${activity ?? "Starting"}… Questions are answered as soon as this is done.`;
  if (!pending) return "";
  return `Still reading ${counted(pending, "file")}. Answers may not reflect ${pending === 1 ? "it" : "them"} yet.`;
}

/** @type {(now: Status) => HTMLElement[]} */
function topics({ topics, documents }) {
  const links = topics.slice(0, TOPICS).map(({ path, title }) =>
    element("a", { href: documentAddress(path) }, oneLine(title || path)));
  if (topics.length > TOPICS) links.push(element("a", { href: "#documents" }, `All ${counted(documents, "document")}…`));
  return links.map((link) => element("li", "", link));
}

/** Redraws only what has changed, so that the focus and an open fold are not lost.
 * @type {(now: Status, before?: Status) => void} */
function show(now, before) {
  const progress = activity(now);
  if (byId("activity").textContent !== progress) fill(byId("activity"), progress);
  if (now.stale && !before?.stale) {
    fill(byId("stale"), element("p", "", "Answers may come from an older version of the documents just now."), forOperator(now.stale));
  } else if (!now.stale) {
    fill(byId("stale"));
  }
  byId("sample").hidden = !now.sample;
  byId("kept").hidden = byId("unlogged").parentElement.hidden = !now.logs_unanswered;
  byId("compare").parentElement.hidden = now.quotes_only;
  if (JSON.stringify([now.topics, now.documents]) !== JSON.stringify([before?.topics, before?.documents])) {
    byId("topics-title").hidden = !now.topics.length;
    fill(byId("topics"), ...topics(now));
  }
  if (now.generation !== before?.generation) {
    byId("examples-title").hidden = !now.examples.length;
    fill(byId("examples"), ...now.examples.map((detail) => element("li", "",
      element("button", { type: "button", onclick: () => events.dispatchEvent(new CustomEvent("ask", { detail })) }, detail))));
    if (before) events.dispatchEvent(new Event("change"));
  }
}

async function refresh() {
  try {
    const before = status;
    show((status = await request("status", undefined, { patience: 10 })), before);
    fill(byId("unreachable"));
  } catch (error) {
    fill(byId("activity"));
    if (!byId("unreachable").firstChild) fill(byId("unreachable"), failure(error));
  }
}

/** Ends after the first try, and goes on looking in the background. */
export async function followStatus() {
  await refresh();
  (async () => {
    for (;;) {
      await pause(status && activity(status) ? 1 : 5);
      if (!document.hidden) await refresh();
    }
  })();
}
