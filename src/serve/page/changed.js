// Finds out whether the words that an answer cites are still in the documents.

import { request } from "./request.js";

/** @import {Answer} from "./types.js" */

const MOST_HITS = 50;

/** @type {(answer?: Answer) => Promise<boolean>} */
export async function hasChanged(answer) {
  if (!answer?.citations.length || answer.pinned) return false;
  const hits = answer.citations.slice(0, MOST_HITS).map(({ path, text }) => ({ path, text }));
  const { unchanged } = await request("unchanged", { hits });
  return unchanged.includes(false);
}
