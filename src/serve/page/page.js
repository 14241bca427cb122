// The staff page: shows the conversation, the documents or one document, as the address says.

import { currentAddress } from "./address.js";
import { browse } from "./browse.js";
import { ask, hasTurns, startConversation } from "./conversation.js";
import { byId, element, fill, focusOn } from "./dom.js";
import { failure } from "./failure.js";
import { openDocument } from "./reader.js";
import { currentStatus, events, followStatus } from "./status.js";
import { takeTokenFromLink } from "./token.js";

/** As in page.css. */
const isWide = matchMedia("(min-width: 72rem)");

/** How each view was left, so that going back finds it so: the conversation under "", and the
 * last list of documents under its fragment.
 * @type {Map<string, {content: Element | null, scroll: number, focus: Element | null}>} */
const left = new Map();
/** The fragment whose view is wholly shown. @type {string | null} */
let shown = null;
/** The latest opening of the library, which outdates those before it. */
let opening = 0;

const isBeside = () => document.body.classList.contains("beside");
/** What scrolls the documents. */
const scroller = () => isBeside() ? byId("library") : document.documentElement;
const forgetLists = () => [...left.keys()].filter(Boolean).forEach((fragment) => left.delete(fragment));

function leave() {
  const isList = shown?.startsWith("#documents");
  if (isList) forgetLists();
  if (shown === "" || (shown && isList)) {
    left.set(shown, { content: byId("library").firstElementChild, scroll: scrollY, focus: document.activeElement });
  }
  shown = null;
}

/** @type {(fragment: string) => boolean} */
function comeBack(fragment) {
  const view = left.get(fragment);
  if (!view) return false;
  if (fragment) fill(byId("library"), view.content);
  if (view.focus instanceof HTMLElement) view.focus.focus({ preventScroll: true });
  scrollTo(0, view.scroll);
  shown = fragment;
  return true;
}

/** @type {(address: URLSearchParams) => void} */
function showConversation(address) {
  const question = address.get("ask")?.trim();
  fill(byId("library"));
  // Or a reload would ask it again.
  if (address.has("ask")) history.replaceState(null, "", location.pathname);
  if (!comeBack("")) {
    byId("turns").lastElementChild?.scrollIntoView();
    // On a phone, the keyboard would cover the answers.
    if (matchMedia("(pointer: fine)").matches) byId("question").focus({ preventScroll: true });
  }
  shown = "";
  if (question) ask(question, { alone: true });
}

/** @param {URLSearchParams} address
 * @param {boolean} [isRefresh] The old text stays in view meanwhile, and the reader in their place. */
async function showLibrary(address, isRefresh = false) {
  const [fragment, own] = [location.hash, ++opening];
  if (!isRefresh) fill(byId("library"), element("p", "card waiting", "Opening…"));
  let content;
  try {
    content = await (address.has("document") ? openDocument(address) : browse(address.get("documents")?.trim() ?? ""));
  } catch (error) {
    const remedies = { retry: () => showLibrary(address), contact: currentStatus()?.contact };
    content = element("div", "", element("h2", "title", "This could not be opened"), failure(error, remedies));
  }
  if (own !== opening) return;
  const place = isRefresh ? scroller().scrollTop : history.state?.scroll;
  const mark = address.has("segment") || address.has("documents") ? null : content.querySelector(".target, mark");
  fill(byId("library"), isBeside() && element("a", { className: "close", href: "#" }, "Close"), content);
  scroller().scrollTop = 0;
  if (place === undefined) mark?.scrollIntoView({ block: mark.localName === "mark" ? "center" : "start" });
  if (!isRefresh) focusOn(/** @type {HTMLElement} */ (mark ?? content.querySelector("h2")));
  if (place !== undefined) scroller().scrollTop = place;
  shown = content.querySelector(".failure") ? null : fragment;
}

function showView() {
  leave();
  opening++;
  const address = currentAddress();
  const isLibrary = address.has("document") || address.has("documents");
  const staysBeside = address.has("id") || (address.has("document") && isBeside());
  document.body.classList.toggle("beside", isLibrary && staysBeside && isWide.matches && hasTurns());
  byId("conversation").hidden = byId("composer").hidden = isLibrary && !isBeside();
  byId("library").hidden = !isLibrary;
  byId("to-conversation").ariaCurrent = isLibrary ? null : "page";
  byId("to-documents").ariaCurrent = isLibrary ? "page" : null;
  // A title is kept in the browser's history, so it names no question and no document.
  document.title = isLibrary ? "Documents · askbook" : "askbook";
  if (!isLibrary) showConversation(address);
  else if (!comeBack(location.hash)) showLibrary(address);
}

function refresh() {
  forgetLists();
  if (!byId("library").hidden) showLibrary(currentAddress(), true);
}

/** The history keeps the place in a document, for Back and for a reload. */
function notePlace() {
  if (shown === location.hash && currentAddress().has("document")) history.replaceState({ scroll: scroller().scrollTop }, "");
}

history.scrollRestoration = "manual";
takeTokenFromLink();
addEventListener("hashchange", takeTokenFromLink);
// A link to the view that is open changes no address.
byId("to-documents").addEventListener("click", () => location.hash === "#documents" ? refresh() : forgetLists());
addEventListener("submit", (event) => {
  const query = /** @type {HTMLElement} */ (event.target).querySelector("input[type=search]");
  if (query instanceof HTMLInputElement && query.value.trim() === currentAddress().get("documents")) refresh();
}, { capture: true });
for (const moment of ["scrollend", "click", "pagehide"]) addEventListener(moment, notePlace, { capture: true });
await followStatus();
startConversation();
events.addEventListener("change", refresh);
addEventListener("hashchange", showView);
isWide.addEventListener("change", () => isBeside() && showView());
showView();
