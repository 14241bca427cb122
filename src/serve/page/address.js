// The page's own addresses. They are fragments, which reach no server's or proxy's log.

/** @import {Hit} from "./types.js" */

/** @type {(fields: Record<string, string> | URLSearchParams) => string} */
const fragment = (fields) => `#${new URLSearchParams(fields)}`;

export const currentAddress = () => new URLSearchParams(location.hash.slice(1));

/** A whole link that asks the question again. @type {(question: string) => string} */
export const askLink = (question) => location.origin + location.pathname + fragment({ ask: question });

/** @type {(query: string) => string} */
export const searchAddress = (query) => fragment({ documents: query });

/** @type {(path: string) => string} */
export const documentAddress = (path) => fragment({ document: path });

/** The page that a link leads to, at its heading if it names one. @type {(path: string, target: string) => string} */
export const pageAddress = (path, target) => fragment({ document: path, ...(target.includes("#") && { heading: target.split("#")[1] }) });

/** @type {(path: string, number: number, level: number) => string} */
export const headingAddress = (path, number, level) => fragment({ document: path, at: String(number), level: String(level) });

/** With the text, the place is still found after the document has been edited. @type {(hit: Hit) => string} */
export const hitAddress = ({ path, id, text }) => fragment({ document: path, id, text });

/** Another segment of the document that is open. @type {(segment: number) => string} */
export function segmentAddress(segment) {
  const address = currentAddress();
  address.set("segment", String(segment));
  return fragment(address);
}
