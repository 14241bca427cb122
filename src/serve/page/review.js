// The keeper's review screen: what staff asked and did not get, the most asked first.

import { byId, counted, element, fill, focusOn, plainButton } from "./dom.js";
import { failure } from "./failure.js";
import { groupCard, pinCard } from "./group.js";
import { oneLine } from "./place.js";
import { RequestError, request } from "./request.js";
import { takeTokenFromLink } from "./token.js";

/** @import {Child} from "./dom.js" */
/** @import {Review} from "./types.js" */

const GROUPS_AT_A_TIME = 20;

/** @type {(review: Review) => Child[]} */
function outdatedPins({ outdated_pins, can_pin }) {
  if (!outdated_pins.length) return [];
  return [
    element("h2", "title", "Pinned answers to check"),
    element("p", "faint", "Each was taken from a sentence that has since changed, so staff are not getting it."),
    ...outdated_pins.map((pin) => pinCard(pin, can_pin)),
  ];
}

/** The list is not fetched again after a save, which would drop what is typed in other cards.
 * @type {(review: Review) => Child[]} */
function questions({ groups, reviewed, can_pin, log }) {
  const [summary, list, more] = [element("p", "faint"), element("div", ""), element("div", "")];
  const waiting = groups.reduce((sum, group) => sum + group.questions.length, 0);
  let [saved, shown] = [0, 0];

  /** @param {string[]} justSaved */
  function onSaved(justSaved) {
    saved += justSaved.length;
    fill(summary, waiting > saved ? `${counted(waiting - saved, "question")} waiting, the most asked first.` : "Nothing is waiting.",
      ` ${(reviewed + saved).toLocaleString("en")} reviewed so far, in ${oneLine(log)}.`);
  }
  function showMore() {
    const cards = groups.slice(shown, shown + GROUPS_AT_A_TIME).map((group) => groupCard(group.questions, { canPin: can_pin, onSaved }));
    list.append(...cards);
    if (shown) focusOn(cards[0]);
    shown += cards.length;
    fill(more, shown < groups.length && plainButton(`Show more (${groups.length - shown} left)`, showMore));
  }

  onSaved([]);
  showMore();
  return [
    element("h2", "title", "Questions to review"),
    summary,
    !can_pin && element("p", "notice",
      "Your answers are only recorded as test questions. For staff to get them too, askbook must be started with --pinned FILE."),
    list,
    more,
  ];
}

async function showReview() {
  fill(byId("review"), element("p", "card waiting", "Gathering the questions…"));
  try {
    const review = await request("review");
    fill(byId("review"), ...outdatedPins(review), ...questions(review));
  } catch (error) {
    const isOff = error instanceof RequestError && error.status === 404;
    fill(byId("review"), element("h2", "title", isOff ? "No questions are kept" : "The review could not be opened"),
      isOff ? element("p", "", "To review what staff ask and do not get, start askbook with --log-unanswered FILE.")
        : failure(error, { retry: showReview }));
  }
}

takeTokenFromLink();
// A new link that is pasted into this tab changes only the fragment, and loads nothing by itself.
addEventListener("hashchange", () => takeTokenFromLink() && location.reload());
showReview();
