// The staff page: shows the conversation, the documents or one document, as the address says.

import { currentAddress } from "./address.js";
import { browse } from "./browse.js";
import { ask, startConversation } from "./conversation.js";
import { byId, element, fill, focusOn } from "./dom.js";
import { failure } from "./failure.js";
import { openDocument } from "./reader.js";
import { currentStatus, followStatus } from "./status.js";
import { takeTokenFromLink } from "./token.js";

/** How each view was left, so that going back finds it so: the conversation under "", and the
 * last list of documents under its fragment.
 * @type {Map<string, {content: Element | null, scroll: number, focus: Element | null}>} */
const left = new Map();
/** The fragment whose view is wholly shown. @type {string | null} */
let shown = null;

function leave() {
  const isList = shown?.startsWith("#documents");
  if (isList) [...left.keys()].filter(Boolean).forEach((fragment) => left.delete(fragment));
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

/** @type {(address: URLSearchParams) => Promise<void>} */
async function showLibrary(address) {
  const fragment = location.hash;
  const waiting = element("p", "card waiting", "Opening…");
  fill(byId("library"), waiting);
  let content;
  try {
    content = await (address.has("document") ? openDocument(address) : browse(address.get("documents")?.trim() ?? ""));
  } catch (error) {
    const remedies = { retry: () => showLibrary(address), contact: currentStatus()?.contact };
    content = element("div", "", element("h2", "title", "This could not be opened"), failure(error, remedies));
  }
  if (!waiting.isConnected) return;
  fill(byId("library"), content);
  scrollTo(0, 0);
  const mark = address.has("segment") ? null : content.querySelector("mark");
  mark?.scrollIntoView({ block: "center" });
  focusOn(mark ?? /** @type {HTMLElement} */ (content.querySelector("h2")));
  if (!content.querySelector(".failure")) shown = fragment;
}

function showView() {
  takeTokenFromLink();
  leave();
  const address = currentAddress();
  const isLibrary = address.has("document") || address.has("documents");
  byId("conversation").hidden = byId("composer").hidden = isLibrary;
  byId("library").hidden = !isLibrary;
  byId("to-conversation").ariaCurrent = isLibrary ? null : "page";
  byId("to-documents").ariaCurrent = isLibrary ? "page" : null;
  // A title is kept in the browser's history, so it names no question and no document.
  document.title = isLibrary ? "Documents · askbook" : "askbook";
  if (!isLibrary) showConversation(address);
  else if (!comeBack(location.hash)) showLibrary(address);
}

history.scrollRestoration = "manual";
takeTokenFromLink();
// The link in the header always lists the documents afresh.
byId("to-documents").addEventListener("click", () => left.delete("#documents"));
await followStatus();
startConversation();
addEventListener("hashchange", showView);
showView();
