// The shapes of the API's JSON, for the JSDoc types. This file is not served.

export interface Link { text: string; target: string }

export interface Hit {
  id: string; path: string; line: number | null; page: number | null; page_label?: string;
  heading: string; text: string; before?: string; after?: string; links: Link[];
}

/** A part of an answer, or of a document. The optional fields are a document's. */
export type Part = (
  | { kind: "text" | "code"; text: string }
  | { kind: "heading"; text: string; level?: number }
  | { kind: "item"; text: string; marker: string; depth: number }
  | { kind: "table"; columns: string[]; rows: string[][]; marked_rows?: number[] }
) & { marked?: [string, string, string]; links?: Link[]; page?: number; page_label?: string; number?: number };

export interface Answer {
  question: string; understood_as?: string; answer: string; parts: Part[]; answered: boolean;
  origin: "quoted" | "generated" | null; pinned?: boolean; reason: string | null;
  citations: Hit[]; nearest: Hit[]; notes: string[]; sample: boolean; choices?: string[];
}

/** A question in the conversation, as the tab keeps it. */
export interface Turn {
  question: string; history: string[];
  /** Whether the model's answer without the documents was asked for too. */
  compares: boolean;
  isUnlogged?: boolean;
  answer?: Answer; unchecked?: Answer; isMarkedWrong?: boolean;
  /** The words that the answer cites are no longer in the documents. */
  hasChanged?: boolean;
}

export interface Listed { path: string; title: string }

export interface Status {
  ready: boolean; activity: string | null; stale?: string | null; pending?: number;
  sample: boolean; quotes_only: boolean; logs_unanswered: boolean; contact: string | null;
  generation: string; examples: string[]; offers_originals: boolean;
  documents: number; topics: Listed[]; problems: { path: string; reason: string }[];
}

export interface Segment {
  path: string; title: string; parts: Part[]; segment: number; segments: number; found: boolean;
  contents: { text: string; level: number; number: number }[]; linked: Record<string, string>;
}

export interface Complaint {
  date: string | null; given: string | null; comment: string | null; pin: string | null; sources: string[];
}

export interface Logged {
  id: string; question: string; typed: string | null; declined: number; marked_wrong: number;
  first: string | null; last: string | null; complaints: Complaint[]; is_waiting: boolean;
  known: { answers: string[]; all_of: string[]; source: string | null } | null;
}

export interface Group { count: number; last: string | null; questions: Logged[] }

/** With no answer, staff get a refusal. With no line, it was made in review. */
export interface Pin { question: string; answer: string | null; source: string | null; file: string; line: number | null }

/** A decision that was carried out. */
export interface Made { id: number; date: string; what: string; before: [string, unknown][]; still_waiting: string[] }

export interface Review {
  groups: Group[]; gaps: Group[]; reviewed_questions: Logged[]; pins: Pin[]; outdated_pins: Pin[];
  decisions: Made[]; problems: string[]; waiting: number; reviewed: number; revision: number; log: string;
}

export type Outcome = "sentence" | "written" | "silent" | "dismissed" | "unpinned" | "removed";

export interface Resolution { outcome: Outcome; answer?: string; source?: string; expected?: string }
