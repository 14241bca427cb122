// Calls the API, at an address relative to the page so that a path prefix works.

import { currentToken, replaceToken } from "./token.js";

const MOST_TRIES_WHEN_BUSY = 10;
/** In seconds: how long a silent server is waited for, unless the caller says otherwise. */
const PATIENCE = 30;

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

/** @typedef {{onLine?: (value: any) => void, signal?: AbortSignal, patience?: number, isFile?: boolean}} How */

/** @type {(route: string, body: object | undefined, token: string | null, how: How) => Promise<[Response, any]>} */
async function send(route, body, token, { onLine, signal, patience = PATIENCE, isFile }) {
  const silence = new AbortController();
  let timer = 0;
  function heard() {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), patience * 1000);
  }
  try {
    heard();
    const response = await fetch(`api/${route}`, {
      method: body ? "POST" : "GET",
      headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
      body: body && JSON.stringify(body),
      signal: AbortSignal.any([silence.signal, ...(signal ? [signal] : [])]),
    });
    if (isFile && response.ok) return [response, await response.blob()];
    return [response, await lastLine(response, (line) => (heard(), onLine?.(line))).catch((error) => {
      // A proxy's error page, or its sign-in page, is HTML.
      if (!(error instanceof SyntaxError)) throw error;
    })];
  } catch {
    throw new RequestError(silence.signal.aborted ? `the server sent nothing for ${patience} seconds` : "the server did not reply, or stopped");
  } finally {
    clearTimeout(timer);
  }
}

/** Asks for the token if need be, and waits its turn when the server is busy.
 * @type {(route: string, body?: object, how?: How) => Promise<any>} */
export async function request(route, body, how = {}) {
  for (let tries = 1; ; tries++) {
    const token = currentToken();
    const [response, reply] = await send(route, body, token, how);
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
