// The keeper's review screen: what waits, the gaps, the pins, what was reviewed, and the last decisions.

import { byId, counted, element, fill, focusOn, plainButton } from "./dom.js";
import { failure } from "./failure.js";
import { groupCard, newPinCard, pinCard, reviewedCard, tally } from "./group.js";
import { RequestError, request } from "./request.js";
import { takeTokenFromLink } from "./token.js";
import { undoButton } from "./undo.js";

/** @import {Child} from "./dom.js" */
/** @import {Context} from "./group.js" */
/** @import {Group, Made, Review} from "./types.js" */

const AT_A_TIME = 20;

/** @type {(text: string) => HTMLElement} */
const title = (text) => element("h2", "title", text);

/** @template Item
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} show
 * @param {string} ifNone */
function list(items, show, ifNone) {
  const [cards, more] = [element("div", ""), element("div", "")];
  let left = items.length;
  function showMore() {
    const shown = items.length - left;
    const next = items.slice(shown, shown + AT_A_TIME).map(show);
    cards.append(...next);
    if (shown) focusOn(next[0]);
    left -= next.length;
    fill(more, left > 0 && plainButton(`Show more (${left} left)`, showMore));
  }
  showMore();
  return element("div", "", !items.length && ifNone && element("p", "", ifNone), cards, more);
}

/** @type {(listed: number, all: number) => Child} */
const leftOut = (listed, all) => listed < all && element("p", "faint", `${listed} of them are listed here. A search finds any other.`);

/** The list is not fetched again after a save, which would drop what is typed in other cards.
 * @type {(review: Review, context: Context) => Child[]} */
function waiting({ groups, outdated_pins, waiting, reviewed }, context) {
  const summary = element("p", "faint");
  /** @param {number} closed */
  function onChanged(closed) {
    [waiting, reviewed] = [waiting - closed, reviewed + closed];
    fill(summary, waiting ? `${counted(waiting, "question")} waiting, the most asked first.` : "Nothing is waiting.",
      ` ${reviewed.toLocaleString("en")} reviewed so far.`);
  }
  onChanged(0);
  return [
    ...(outdated_pins.length ? [title("Pinned answers to check"), element("p", "faint", "Staff are not getting these.")] : []),
    ...outdated_pins.map((pin) => pinCard(pin, context, true)),
    title("Questions to review"),
    summary,
    leftOut(groups.flatMap(({ questions }) => questions).length, waiting),
    list(groups, ({ questions }) => groupCard(questions, { ...context, onChanged }), ""),
  ];
}

/** @type {(group: Group) => HTMLElement} */
function gap({ questions }) {
  const [{ question, known, is_waiting }] = questions;
  const state = is_waiting || !known ? "Not reviewed yet." : known.answers.length ? "You wrote the answer yourself." : "You found the handbook silent.";
  return element("article", "card", element("h3", "", question), element("p", "faint", tally(questions)), element("p", "", state));
}

/** @type {(made: Made) => HTMLElement} */
const decision = (made) => element("article", "card",
  element("h3", "", made.before[0][0], made.before.length > 1 && ` and ${made.before.length - 1} more`),
  element("p", "faint", `${made.what}, ${made.date}`),
  undoButton(made, () => showReview(true)));

/** @type {Record<string, (review: Review, context: Context) => Child[]>} */
const VIEWS = {
  waiting,
  gaps: ({ gaps }) => [
    title("Gaps in the handbook"),
    element("p", "faint", "What staff ask most that the handbook is not known to answer."),
    list(gaps, gap, "None is known."),
  ],
  pins: ({ pins }, context) => [
    title("Pinned answers"),
    newPinCard(context),
    list(pins, (pin) => pinCard(pin, context), "There are none."),
  ],
  reviewed: ({ reviewed_questions, reviewed }, context) => [
    title("Reviewed questions"),
    leftOut(reviewed_questions.length, reviewed),
    list(reviewed_questions, (logged) => reviewedCard(logged, context), "There are none."),
  ],
  decisions: ({ decisions }) => [title("Latest decisions"), list(decisions, decision, "There are none.")],
};

/** The fragment is the view, and after "=" what is searched for. @returns {[string, string]} */
function address() {
  const [view, query] = [...new URLSearchParams(location.hash.slice(1))][0] ?? [];
  return Object.hasOwn(VIEWS, view) ? [view, query] : ["waiting", ""];
}

async function showReview(takesFocus = false) {
  const [view, query] = address();
  const gathering = element("p", "card waiting", "Gathering the questions…");
  fill(byId("review"), gathering);
  byId("search").value = query;
  for (const link of byId("lists").children) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  /** @type {Child[]} */
  let content;
  try {
    /** @type {Review} */
    const review = await request("review", { query });
    const context = { seen: review.revision, pins: [...review.pins, ...review.outdated_pins], onChanged() {} };
    content = [...review.problems.map((problem) => element("p", "notice warning", problem)), ...VIEWS[view](review, context)];
  } catch (error) {
    const isOff = error instanceof RequestError && error.status === 404;
    content = [title(isOff ? "No questions are kept" : "The review could not be opened"),
      isOff ? element("p", "", "To review what staff ask and do not get, start askbook with --log-unanswered FILE.")
        : failure(error, { retry: () => showReview(true) })];
  }
  if (!gathering.isConnected) return;
  fill(byId("review"), ...content);
  if (takesFocus) focusOn(byId("review").querySelector("h2"));
}

takeTokenFromLink();
byId("search").form.onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  location.hash = `${address()[0]}=${encodeURIComponent(byId("search").value.trim())}`;
};
// A new link that is pasted into this tab changes only the fragment, and loads nothing by itself.
addEventListener("hashchange", () => takeTokenFromLink() ? location.reload() : showReview(true));
showReview();
