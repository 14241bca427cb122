// The page's token: taken from the link or asked for, and kept for the tab.

import { byId } from "./dom.js";
import { load, save } from "./storage.js";

/** @type {string | null} */
let token = load("token") ?? load("token", "localStorage");
/** Every request that is refused waits for the same dialog. @type {Promise<void> | null} */
let asking = null;

export const currentToken = () => token;

/** @type {(value: string | null, remember?: boolean) => void} */
function keep(value, remember = false) {
  token = value;
  save("token", value);
  save("token", remember ? value : null, "localStorage");
}

/** A token is plain ASCII, but one that is pasted often brings an unseen space. @type {(text: string) => string} */
const cleaned = (text) => text.replace(/[\p{Z}\p{C}]/gu, " ").trim().replace(/[^ -~]/g, "?");

/** Takes `#token=SECRET` out of the address bar, and says whether it was there. */
export function takeTokenFromLink() {
  const given = /^#token=(.*)/.exec(location.hash)?.[1];
  if (given === undefined) return false;
  history.replaceState(null, "", location.pathname);
  // In a secret, "+" and "&" are themselves.
  const decoded = cleaned(new URLSearchParams(`t=${given.replace(/[+&]/g, encodeURIComponent)}`).get("t") ?? "");
  if (decoded && asking) {
    byId("token").value = decoded;
    byId("unlock").close("open");
  } else if (decoded) {
    keep(decoded, load("token", "localStorage") !== null);
  }
  return true;
}

/** Waits for another token than the one that was refused. @type {(refused: string | null) => Promise<void>} */
export async function replaceToken(refused) {
  if (token !== refused) return asking ?? undefined;
  asking ??= askForToken(refused !== null).finally(() => (asking = null));
  return asking;
}

/** @type {(wasWrong: boolean) => Promise<void>} */
async function askForToken(wasWrong) {
  const [dialog, input] = [byId("unlock"), byId("token")];
  if (byId("remember")) byId("remember").checked ||= load("token", "localStorage") !== null;
  keep(null);
  byId("unlock-refused").hidden = !wasWrong;
  // Escape closes a dialog, but without a token there is nothing behind this one.
  do {
    input.value = "";
    dialog.returnValue = "";
    dialog.showModal();
    await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  } while (dialog.returnValue !== "open");
  keep(cleaned(input.value), byId("remember")?.checked);
  input.value = "";
}
