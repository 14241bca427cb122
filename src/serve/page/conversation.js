// The questions and answers of this tab, which outlast a reload. The server keeps none.

import { hasChanged } from "./changed.js";
import { byId, fill } from "./dom.js";
import { currentStatus, events } from "./status.js";
import { load, save } from "./storage.js";
import { showTurn } from "./turn.js";

/** @import {Turn} from "./types.js" */

/** The server uses no more than this many earlier questions. */
const HISTORY = 8;
/** These fit well within a browser's 5 MB. */
const KEPT_TURNS = 100;
const LONGEST_QUESTION = 2000;

/** @type {ReturnType<typeof showTurn>[]} */
let shown = [];
/** What Clear took away. @type {Turn[]} */
let cleared = [];

export const hasTurns = () => shown.length > 0;

function changed() {
  save("conversation", shown.length ? shown.slice(-KEPT_TURNS).map(({ turn }) => turn) : null);
  byId("welcome").hidden = hasTurns();
  byId("restart").hidden = !hasTurns();
  byId("restore").hidden = hasTurns() || !cleared.length;
}

/** @param {Turn[]} turns */
function replaceTurns(turns) {
  shown.forEach(({ stop }) => stop());
  fill(byId("turns"));
  shown = turns.map((turn) => showTurn({ ...turn, answer: turn.answer?.parts && turn.answer }, changed, ask));
  changed();
  markChanged();
}

async function markChanged() {
  for (const { turn, draw } of shown.toReversed()) {
    const now = await hasChanged(turn.answer).catch(() => turn.hasChanged);
    if (Boolean(now) === Boolean(turn.hasChanged)) continue;
    turn.hasChanged = now;
    changed();
    draw();
  }
}

/** Only asking moves the page. The answer then grows below its question.
 * @param {string} question
 * @param {{alone?: boolean}} [how] A question from a link does not follow on from this tab's. */
export function ask(question, { alone = false } = {}) {
  const history = alone ? [] : shown.slice(-HISTORY).map(({ turn }) => turn.question);
  const compares = byId("compare").checked && !currentStatus()?.quotes_only;
  const added = showTurn({ question, history, compares, isUnlogged: byId("unlogged").checked }, changed, ask);
  shown.push(added);
  changed();
  added.complete();
  added.article.scrollIntoView();
}

export function startConversation() {
  replaceTurns(load("conversation") ?? []);
  events.addEventListener("change", markChanged);
  events.addEventListener("ask", (event) => {
    ask(/** @type {CustomEvent} */ (event).detail, { alone: true });
    byId("question").focus({ preventScroll: true });
  });
  const excess = () => [...byId("question").value.trim()].length - LONGEST_QUESTION;
  byId("question").oninput = () =>
    fill(byId("too-long"), excess() > 0 && `This is ${excess().toLocaleString("en")} characters too long. Shorten it to ask.`);
  byId("ask").onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const question = byId("question").value.trim();
    if (!question || excess() > 0) return;
    byId("question").value = "";
    ask(question);
  };
  byId("restart").onclick = () => {
    cleared = shown.map(({ turn }) => turn);
    replaceTurns([]);
    byId("question").focus();
  };
  byId("restore").onclick = () => {
    replaceTurns(cleared);
    byId("question").focus();
  };
}
