// Text from documents and questions only ever enters the page as text nodes.

/**
 * @typedef {{text: string, target: string}} Link
 * @typedef {{id: string, path: string, line: ?number, page: ?number, heading: string,
 *   text: string, before?: string, after?: string, links: Link[]}} Hit
 * @typedef {{kind: string, text: string, marker: string, depth: number, columns: string[],
 *   rows: string[][]}} Part
 * @typedef {{question: string, answer: string, parts: Part[], answered: boolean, origin: ?string, reason: ?string,
 *   understood_as?: string, citations: Hit[], nearest: Hit[], notes: string[]}} Answer
 * @typedef {{ready: boolean, activity: ?string, sample: boolean, documents: number,
 *   topics: {path: string, title: string}[], problems: {path: string, reason: string}[],
 *   logs_unanswered: boolean, quotes_only: boolean}} Status
 */

/** @type {(id: string) => any} */
const byId = (id) => document.getElementById(id);
/** This tab's earlier questions. @type {string[]} */
let history = [];
/** @type {Status | undefined} */
let status;

/** Shows control characters as text, as src/printable.rs does. @type {(text: string) => string} */
const printable = (text) => text.replace(/(?![\n\t])[\p{Cc}\u2028-\u202e\u2066-\u206f]/gu,
  (control) => control === "\r" ? "\\r" : `\\u{${control.charCodeAt(0).toString(16)}}`);
/** A file's name stays on one line. @type {(name: string) => string} */
const oneLine = (name) => name.replaceAll("\n", "\\n").replaceAll("\t", "\\t");

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => any} */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.map((child) => typeof child === "string" ? printable(child) : child));
  return made;
}

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
/** @type {(seconds: number) => Promise<void>} */
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** Asks for the token if need be, and waits its turn when the server is busy.
 * @type {(route: string, body?: object) => Promise<any>} */
async function request(route, body) {
  for (let tries = 1; ; tries++) {
    const token = sessionStorage.getItem("token");
    const response = await fetch(`api/${route}`, {
      method: body ? "POST" : "GET",
      headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
      body: body && JSON.stringify(body),
    }).catch(() => {
      throw new Error("askbook cannot be reached. Check that it is running");
    });
    if (response.status === 401) {
      await askForToken(token !== null);
    } else if (response.status === 429 && tries < 10) {
      await pause(Number(response.headers.get("Retry-After")) || 2);
    } else {
      const reply = await response.json();
      if (!response.ok) throw new Error(reply.error.message);
      return reply;
    }
  }
}

/** @type {(wasWrong: boolean) => Promise<void>} */
async function askForToken(wasWrong) {
  if (wasWrong) byId("unlock-hint").textContent = "That token was not accepted. Try again.";
  if (!byId("unlock").open) byId("unlock").showModal();
  await new Promise((resolve) => byId("unlock").addEventListener("close", resolve, { once: true }));
  if (byId("token").checkValidity()) sessionStorage.setItem("token", byId("token").value.trim());
}

/** @type {(hit: Hit) => string} */
function place(hit) {
  const where = hit.page ? `${hit.path}, page ${hit.page}` : hit.line ? `${hit.path}:${hit.line}` : hit.path;
  return oneLine(hit.heading ? `${hit.heading.replaceAll(" > ", " › ")} · ${where}` : where);
}

/** Only web and mail addresses become links. @type {(link: Link) => HTMLElement} */
function linkItem({ text, target }) {
  if (!/^(https?:\/\/|mailto:)/i.test(target)) return element("li", "faint", `${text}: ${target}`);
  const anchor = Object.assign(element("a", "", target), { href: target, target: "_blank", rel: "noreferrer" });
  return element("li", "faint", text === target ? "" : `${text}: `, anchor);
}

/** @type {(hit: Hit, label: string) => HTMLElement} */
function surroundings(hit, label) {
  const content = element("div", "");
  const details = element("details", "", element("summary", "", label), content);
  details.addEventListener("toggle", async () => {
    if (!details.open) return;
    try {
      /** @type {{hits: Hit[]}} */
      const { hits } = await request("surroundings", { path: hit.path, id: hit.id });
      content.replaceChildren(...hits.flatMap(({ heading, text }, at) => {
        const start = hit.before === undefined && hit.after === undefined ? -1 : text.indexOf(hit.text);
        const parts = start < 0 ? [text] : [text.slice(0, start), element("mark", "", hit.text), text.slice(start + hit.text.length)];
        const title = heading === hits[at - 1]?.heading ? [] : [element("p", "faint", heading.replaceAll(" > ", " › "))];
        return [...title, element("p", "passage", ...parts)];
      }));
    } catch (error) {
      content.replaceChildren(element("p", "faint", describe(error)));
    }
  });
  return details;
}

/** @type {(part: Part) => HTMLElement} */
function table({ columns, rows }) {
  /** @type {(tag: string, cells: string[]) => HTMLElement} */
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const made = element("table", "", element("thead", "", row("th", columns)), element("tbody", "", ...rows.map((cells) => row("td", cells))));
  return Object.assign(element("div", "wide", made), { tabIndex: 0 });
}

/** The answer's paragraphs, lists, tables and code. @type {(answer: Answer) => HTMLElement} */
function body(answer) {
  const made = element(answer.origin === "quoted" ? "blockquote" : "div", "answer");
  /** The open list at each depth. @type {HTMLElement[]} */
  let lists = [];
  for (const part of answer.parts) {
    if (part.kind === "item") {
      const depth = Math.min(part.depth, lists.length);
      const number = Number.parseInt(part.marker);
      lists = lists.slice(0, depth + 1);
      if (!lists[depth]) {
        lists.push(element(Number.isNaN(number) ? "ul" : "ol", ""));
        (lists[depth - 1]?.lastElementChild ?? made).append(lists[depth]);
      }
      lists[depth].append(Object.assign(element("li", "", part.text), Number.isNaN(number) ? {} : { value: number }));
      continue;
    }
    lists = [];
    if (part.kind === "table") made.append(table(part));
    else if (part.kind === "code") made.append(Object.assign(element("pre", "wide", element("code", "", part.text)), { tabIndex: 0 }));
    else made.append(element(part.kind === "heading" ? "h4" : "p", "", part.text));
  }
  if (!answer.parts.length) made.append(printable(answer.answer));
  return made;
}

/** What the answer has just quoted is not said again. @type {(hit: Hit, answer: Answer) => HTMLElement} */
function citation(hit, answer) {
  /** @type {(text: string) => string[]} */
  const words = (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [];
  const said = new Set(words(answer.answer));
  const isQuoted = answer.origin === "quoted" && words(hit.text).every((word) => said.has(word));
  const hasSurroundings = /\p{L}/u.test(hit.before ?? "") || hit.after;
  const passage = element("blockquote", "passage", hit.before ?? "", element("mark", "", isQuoted ? "[as quoted above]" : hit.text), hit.after ?? "");
  return element("figure", "",
    element("figcaption", "faint", place(hit)),
    ...(isQuoted && !hasSurroundings ? [] : [passage]),
    ...(hit.links.length ? [element("ul", "", ...hit.links.map(linkItem))] : []),
    surroundings(hit, "Surrounding text"));
}

/** @type {(answer: Answer) => HTMLElement} */
function wrongButton(answer) {
  const button = element("button", "plain", "Mark this answer as wrong");
  button.addEventListener("click", async () => {
    const sent = request("wrong", { question: answer.understood_as ?? answer.question });
    button.textContent = await sent.then(() => "Thank you. The handbook’s keeper will see this question.", describe);
  });
  return button;
}

/** @type {(answer: Answer, unchecked: boolean) => HTMLElement} */
function card(answer, unchecked) {
  const [kind, label] = unchecked ? ["unchecked", "Without the documents · unchecked"]
    : !answer.answered ? ["refusal", answer.reason ? "No answer" : "askbook"]
    : answer.origin === "quoted" ? ["quoted", "Quoted from the documents"]
    : ["generated", "Answer"];
  const remarks = [answer.reason ?? [], answer.notes].flat();
  const made = element("section", `card ${kind}`,
    element("h3", "", label),
    body(answer),
    ...remarks.map((remark) => element("p", "faint", remark)),
    ...answer.citations.map((hit) => citation(hit, answer)));
  if (answer.nearest.length) {
    const places = answer.nearest.map((hit) => surroundings(hit, place(hit)));
    places.splice(1, 0, element("p", "passage faint", answer.nearest[0].text));
    made.append(element("figure", "", element("figcaption", "faint", "Places to look (not an answer)"), ...places));
  }
  if (answer.answered && !unchecked && status?.logs_unanswered) made.append(wrongButton(answer));
  return made;
}

/** @type {(error: any) => string} */
const describe = (error) => `${error.message[0].toUpperCase()}${error.message.slice(1)}.`;

/** @type {(question: string) => Promise<void>} */
async function ask(question) {
  const earlier = history.slice(-8);
  history.push(question);
  const cards = element("div", "cards");
  const turn = element("article", "", element("h2", "", question), cards);
  byId("turns").append(turn);
  byId("welcome").hidden = true;
  byId("restart").hidden = false;
  for (const unchecked of byId("compare").checked ? [false, true] : [false]) {
    const waiting = element("section", "card waiting faint", unchecked ? "Asking the model alone…" : "Looking in the documents…");
    cards.append(waiting);
    turn.scrollIntoView();
    waiting.replaceWith(await request("ask", { question, history: earlier, no_rag: unchecked }).then(
      (answer) => card(answer, unchecked),
      (error) => element("section", "card error", element("h3", "", "Something went wrong"), describe(error))));
    turn.scrollIntoView();
  }
}

/** @type {(now: Status) => void} */
function showStatus(now) {
  const TOPICS = 24;
  const activity = now.activity ?? (now.ready ? "" : "Starting");
  byId("activity").hidden = !activity;
  byId("activity").textContent = `${activity}…${now.ready ? "" : " Questions are answered as soon as this is done."}`;
  byId("sample").hidden = !now.sample;
  byId("compare").parentElement.hidden = now.quotes_only;
  const unread = now.problems.length ? ` · ${now.problems.length} not read` : "";
  Object.assign(byId("show-index"), { hidden: !now.ready, textContent: counted(now.documents, "document") + unread });

  const titles = [...new Set(now.topics.map(({ path, title }) => oneLine(title || path)))];
  const step = Math.ceil(titles.length / TOPICS);
  const shown = titles.filter((_, at) => at % step === 0);
  if (shown.length < titles.length) shown.push(`and ${titles.length - shown.length} more`);
  byId("topics-title").hidden = !shown.length;
  byId("topics").replaceChildren(...shown.map((title) => element("li", "", title)));

  /** @type {(title: string, rows: string[][]) => HTMLElement[]} */
  const list = (title, rows) => rows.length
    ? [element("h3", "", title), ...rows.map(([name, detail]) => element("p", "", `${oneLine(name)} `, element("span", "faint", detail)))]
    : [];
  byId("index-content").replaceChildren(
    ...list("Could not be read", now.problems.map(({ path, reason }) => [path, `${reason}.`])),
    ...list(now.topics.length < now.documents ? `The first ${now.topics.length} files` : "Files",
      now.topics.map(({ path, title }) => [path, title])));
}

byId("ask").addEventListener("submit", (/** @type {Event} */ event) => {
  event.preventDefault();
  const question = byId("question").value.trim();
  byId("question").value = "";
  if (question) ask(question);
});
byId("restart").addEventListener("click", () => {
  history = [];
  byId("turns").replaceChildren();
  byId("welcome").hidden = false;
  byId("restart").hidden = true;
  byId("question").focus();
});
byId("show-index").addEventListener("click", () => byId("index").showModal());

for (;;) {
  const now = await request("status").catch(() => status);
  if (now && JSON.stringify(now) !== JSON.stringify(status)) showStatus((status = now));
  await pause(status?.ready && !status.activity ? 5 : 0.7);
}
