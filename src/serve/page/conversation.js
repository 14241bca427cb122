// The questions and answers of this tab, which outlast a reload. The server keeps none.

import { answerCard, card, evidenceCard, readingCard, uncheckedCard } from "./card.js";
import { byId, counted, element, fill, focusOn, plainButton } from "./dom.js";
import { failure } from "./failure.js";
import { request } from "./request.js";
import { currentStatus } from "./status.js";
import { load, save } from "./storage.js";

/** @import {Turn} from "./types.js" */

/** The server uses no more than this many earlier questions. */
const HISTORY = 8;
/** These fit well within a browser's 5 MB. */
const KEPT_TURNS = 100;

/** @type {Turn[]} */
let turns = load("conversation") ?? [];

function changed() {
  save("conversation", turns.length ? turns.slice(-KEPT_TURNS) : null);
  byId("welcome").hidden = turns.length > 0;
  byId("restart").hidden = !turns.length;
}

/** Shows a turn at the end of the conversation, and gives the function that fetches what it lacks.
 * @type {(turn: Turn) => () => Promise<void>} */
function showTurn(turn) {
  const cards = element("div", "cards");
  const title = element("h2", "", turn.question);
  const article = element("article", "", title, cards);
  byId("turns").append(article);
  /** The card of an answer that has not come. @type {HTMLElement | null} */
  let standIn = null;

  /** @param {HTMLElement} next */
  function put(next) {
    if (standIn) standIn.replaceWith(next);
    else cards.append(next);
    standIn = null;
  }
  /** @param {HTMLElement} next */
  function putForNow(next) {
    put(next);
    standIn = next;
  }
  function markedWrong() {
    turn.isMarkedWrong = true;
    changed();
  }
  function retry() {
    focusOn(title);
    complete();
  }
  function keepInView() {
    if (!article.nextElementSibling) article.scrollIntoView();
  }
  /** @param {boolean} no_rag */
  function fetchAnswer(no_rag) {
    putForNow(element("p", "card waiting", no_rag ? "Asking the model alone…" : "Looking in the documents…"));
    keepInView();
    return request("ask", { question: turn.question, history: turn.history, no_rag, no_log: Boolean(turn.isUnlogged), progress: true }, ({ queued, reading, evidence }) => {
      if (queued) putForNow(element("p", "card waiting", `Waiting: ${counted(queued, "question")} ahead of yours…`));
      if (reading) putForNow(readingCard(reading));
      if (evidence) putForNow(evidenceCard(evidence));
    });
  }
  async function complete() {
    try {
      if (!turn.answer) {
        const answer = (turn.answer = await fetchAnswer(false));
        changed();
        put(answerCard(turn, answer, markedWrong));
      }
      if (turn.compares && !turn.unchecked) {
        const answer = (turn.unchecked = await fetchAnswer(true));
        changed();
        put(uncheckedCard(answer));
      }
    } catch (error) {
      putForNow(card("error", "Something went wrong", failure(error, { retry, contact: currentStatus()?.contact })));
    }
    keepInView();
  }

  if (turn.answer) put(answerCard(turn, turn.answer, markedWrong));
  else putForNow(card("error", "Not answered", element("p", "", "No answer had come when you left this page."), plainButton("Try again", retry)));
  if (turn.unchecked) put(uncheckedCard(turn.unchecked));
  return complete;
}

/** @param {string} question
 * @param {{alone?: boolean}} [how] A question from a link does not follow on from this tab's. */
export function ask(question, { alone = false } = {}) {
  const earlier = turns.slice(-HISTORY).map((turn) => turn.question);
  const compares = byId("compare").checked && !currentStatus()?.quotes_only;
  const turn = { question, history: alone ? [] : earlier, compares, isUnlogged: byId("unlogged").checked };
  turns.push(turn);
  changed();
  showTurn(turn)();
}

export function startConversation() {
  turns.forEach(showTurn);
  changed();
  // A screen reader is told of what is added from now on, and not of all that was restored.
  byId("turns").role = "log";
  byId("ask").onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const question = byId("question").value.trim();
    byId("question").value = "";
    if (question) ask(question);
  };
  byId("restart").onclick = () => {
    turns = [];
    fill(byId("turns"));
    changed();
    byId("question").focus();
  };
}
