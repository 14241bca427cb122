// Calls the API, at an address relative to the page so that a path prefix works.

import { currentToken, replaceToken } from "./token.js";

const MOST_TRIES_WHEN_BUSY = 10;

export class RequestError extends Error {
  /** @param {string} message
   * @param {number} [status] Given only if askbook itself replied, and not a proxy. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @type {(seconds: number) => Promise<void>} */
export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** A reply's last line of JSON. The lines before it are passed on as they come.
 * @type {(response: Response, onLine: (value: any) => void) => Promise<any>} */
async function lastLine(response, onLine) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let [rest, last] = ["", null];
  for (let piece; (piece = await reader?.read()) && !piece.done; ) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) onLine((last = JSON.parse(line)));
  }
  return rest ? JSON.parse(rest) : last;
}

/** Asks for the token if need be, and waits its turn when the server is busy.
 * @type {(route: string, body?: object, onLine?: (value: any) => void) => Promise<any>} */
export async function request(route, body, onLine = () => {}) {
  for (let tries = 1; ; tries++) {
    const token = currentToken();
    const response = await fetch(`api/${route}`, {
      method: body ? "POST" : "GET",
      headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
      body: body && JSON.stringify(body),
    }).catch(() => {
      throw new RequestError("the server did not reply");
    });
    // A proxy's error page, or its sign-in page, is HTML.
    const reply = await lastLine(response, onLine).catch(() => null);
    if (response.ok && reply && !reply.error) return reply;
    const message = reply?.error?.message;
    if (response.status === 401 && message) {
      await replaceToken(token);
    } else if (response.status === 429 && tries < MOST_TRIES_WHEN_BUSY) {
      await pause(Math.min(Number(response.headers.get("Retry-After")) || 2, 10));
    } else if (typeof message === "string") {
      throw new RequestError(message, response.status);
    } else {
      throw new RequestError(`something other than askbook, such as a proxy, replied with HTTP ${response.status}`);
    }
  }
}
