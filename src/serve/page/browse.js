// Lists the documents, and searches their names and their text.

import { documentAddress, searchAddress } from "./address.js";
import { counted, element, fill, plainButton } from "./dom.js";
import { failure } from "./failure.js";
import { oneLine } from "./place.js";
import { request } from "./request.js";
import { passageList } from "./search.js";
import { currentStatus } from "./status.js";

/** @import {Child} from "./dom.js" */
/** @import {Listed} from "./types.js" */

/** @type {(listed: Listed) => HTMLElement} */
const documentItem = ({ path, title }) => element("li", "", element("a", { className: "source", href: documentAddress(path) },
  element("span", "", oneLine(title || path)), " ", element("span", "faint", oneLine(path))));

/** The documents whose names have these words, a batch at a time. @type {(query: string) => Promise<Child[]>} */
async function documentList(query) {
  const list = element("ul", "bare rows");
  const more = element("div", "");

  /** @returns {Promise<number>} How many there are in all. */
  async function addBatch() {
    const { documents, total } = await request("documents", { query, skip: list.children.length });
    list.append(...documents.map(documentItem));
    const left = total - list.children.length;
    fill(more, left > 0 && plainButton(`Show more (${left.toLocaleString("en")} left)`, showMore));
    return total;
  }
  async function showMore() {
    const firstNew = list.children.length;
    fill(more, element("p", "faint", "Loading…"));
    await addBatch().catch((error) => fill(more, failure(error, { retry: showMore })));
    list.children[firstNew]?.querySelector("a")?.focus();
  }

  const total = await addBatch();
  if (query && !total) return [];
  return [element("h3", "label", `${counted(total, "document")}${query ? " by that name" : ""}`), list, more];
}

/** @returns {Child} */
function unread() {
  const { problems = [], contact } = currentStatus() ?? {};
  const files = new Set(problems.map(({ path }) => path)).size;
  return files > 0 && element("details", "unread",
    element("summary", "", `${counted(files, "file")} could not be read in full`),
    element("p", "faint", `If you need one of these, ask ${contact?.replace(/\.$/, "") ?? "whoever runs askbook"}.`),
    element("ul", "bare rows", ...problems.map(({ path, reason }) =>
      element("li", "", element("a", { href: documentAddress(path) }, oneLine(path)), element("p", "faint", `For whoever runs askbook: ${reason}.`)))));
}

/** @type {(query: string) => Promise<HTMLElement>} */
export async function browse(query) {
  const input = element("input", { type: "search", value: query, dir: "auto", ariaLabel: "Search the documents", placeholder: "Search the documents" });
  const form = element("form", { className: "row", role: "search" }, input, element("button", "", "Search"));
  form.onsubmit = (event) => {
    event.preventDefault();
    location.hash = searchAddress(input.value.trim());
  };
  const lists = query ? [...await documentList(query), ...await passageList(query)] : [unread(), ...await documentList("")];
  return element("div", "", element("h2", "title", query ? `Results for “${query}”` : "Documents"), form, ...lists);
}
