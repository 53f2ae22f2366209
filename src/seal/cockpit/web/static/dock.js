// The terminal's place on the page. What it says of the ending comes from the store, never from the terminal's text.

import { ask, byId, el } from "./dom.js";
import { badge } from "./draw.js";

const LOST = { badge: { text: "Connection lost", tone: "bad" }, text: "Its state is under Actors." };
let isRunning = false;

addEventListener("beforeunload", (event) => isRunning && event.preventDefault());

export async function openSession(actor, on) {
  if (!(await closeDock())) return;
  const frame = el("iframe", { src: `terminal.html#${actor}`, title: `Terminal of ${actor}` });
  const say = (row) => byId("dock-state").replaceChildren(badge(row.badge, on), row.text);
  frame.addEventListener("ended", ({ detail }) => {
    isRunning = false;
    say(detail ?? LOST);
  });
  // Only when asked: an actor chooses when it ends, and what was being typed for it must not answer a call.
  frame.addEventListener("left", () => byId("list").focus());
  isRunning = true;
  say({ badge: { text: "Running", tone: "busy" }, text: "Closing this tab leaves the session unsealed." });
  byId("dock-title").textContent = actor;
  byId("dock").append(frame);
  byId("dock").hidden = false;
}

export function enterDock() {
  byId("dock").querySelector("iframe")?.contentDocument.querySelector("textarea")?.focus();
}

export async function closeDock() {
  const text = "The session that is running will end without a seal. To seal it, exit its program instead.";
  if (isRunning && !(await ask({ title: "End this session?", text, yes: "End it unsealed" }))) return false;
  isRunning = false;
  byId("dock").querySelector("iframe")?.remove();
  byId("dock").hidden = true;
  return true;
}
