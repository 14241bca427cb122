// One question in the conversation: its wait, its answer or its failure.

import { answerCard, card, uncheckedCard } from "./card.js";
import { byId, counted, element, fill, focusOn, plainButton } from "./dom.js";
import { failure } from "./failure.js";
import { RequestError, request } from "./request.js";
import { sourceLink } from "./sources.js";
import { currentStatus } from "./status.js";

/** @import {Answer, Turn} from "./types.js" */

/** In seconds. A first question may wait for the models' download, with no sign from the server. */
const PATIENCE = 300;

/** Shows the progress in the card as it comes. @type {(turn: Turn, no_rag: boolean, show: (card: HTMLElement) => void, stop: AbortController) => Promise<Answer>} */
async function fetchAnswer(turn, no_rag, show, stop) {
  const [step, written, sections] = [element("h3", "label"), element("p", "answer"), element("ul", "bare")];
  fill(step, no_rag ? "Asking the model alone…" : "Looking in the documents…");
  show(element("div", "card waiting", step, written, sections, plainButton("Stop", () => stop.abort())));
  /** @param {any} line */
  function onLine({ queued, reading, evidence, sentence }) {
    if (queued) fill(step, `Waiting: ${counted(queued, "question")} ahead of yours…`);
    if (reading || evidence) {
      fill(step, reading ? "Reading…" : "Found, and being put into words…");
      fill(sections, ...(reading ?? [evidence]).map((/** @type {any} */ hit) => element("li", "", sourceLink(hit))));
    }
    if (sentence) written.append(element("span", "", `${sentence} `));
  }
  const asked = { question: turn.question, history: turn.history, no_rag, no_log: Boolean(turn.isUnlogged), progress: true };
  const answer = await request("ask", asked, { onLine, signal: stop.signal, patience: PATIENCE });
  if (!answer.parts) throw new RequestError("the server stopped in the middle of the answer");
  return answer;
}

/** Shows a turn at the end of the conversation.
 * @param {Turn} turn
 * @param {() => void} changed Is told when the turn should be saved.
 * @param {(question: string) => void} ask */
export function showTurn(turn, changed, ask) {
  const [cards, title] = [element("div", "cards"), element("h2", "", turn.question)];
  const article = element("article", "", title, cards);
  byId("turns").append(article);
  let stop = new AbortController();

  /** The answers so far, and then a card for the one that is missing. @param {HTMLElement} [standIn] */
  function draw(standIn) {
    const hadFocus = cards.contains(document.activeElement);
    fill(cards, turn.answer && answerCard(turn, turn.answer, { onMarkedWrong, reply: ask, askAgain }), turn.unchecked && uncheckedCard(turn.unchecked), standIn);
    if (hadFocus) focusOn(title);
  }
  function onMarkedWrong() {
    turn.isMarkedWrong = true;
    changed();
  }
  function askAgain() {
    turn.answer = turn.hasChanged = turn.isMarkedWrong = undefined;
    complete();
  }
  /** @param {string} why */
  const unanswered = (why) => card("error", "Not answered", element("p", "", why), plainButton("Try again", complete));

  async function complete() {
    stop = new AbortController();
    try {
      if (!turn.answer) {
        const { answer, notes } = (turn.answer = await fetchAnswer(turn, false, draw, stop));
        changed();
        fill(byId("announcement"), element("span", "", [answer, ...notes].join(" ")));
      }
      if (turn.compares) turn.unchecked ??= await fetchAnswer(turn, true, draw, stop);
      changed();
      draw();
    } catch (error) {
      draw(stop.signal.aborted ? unanswered("You stopped this.")
        : card("error", "Something went wrong", failure(error, { retry: complete, contact: currentStatus()?.contact })));
    }
  }

  draw(turn.answer ? undefined : unanswered("No answer had come when you left this page."));
  return { turn, article, complete, draw, stop: () => stop.abort() };
}
