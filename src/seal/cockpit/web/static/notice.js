import { Refusal } from "./api.js";
import { byId, el } from "./dom.js";
import { badge, words } from "./draw.js";

const SHOWN_MS = 8000;
let hiding = 0;

export function notify(row, on, steps = []) {
  const next = steps.map((text) => el("p", {}, words({ text, has_commands: true })));
  byId("notice").replaceChildren(el("p", {}, badge(row.badge, on), row.text), ...next);
  byId("notice").hidden = false;
  clearTimeout(hiding);
  if (row.badge.tone !== "bad") hiding = setTimeout(dismiss, SHOWN_MS);
}

export function report(error) {
  const text = error instanceof Refusal ? error.token : "failed";
  notify({ text: error.message, badge: { text, tone: "bad" } }, null, error.next);
}

export function dismiss() {
  byId("notice").hidden = true;
}
