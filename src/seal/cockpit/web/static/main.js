// Signs in, connects the controls and the keys, and keeps the screen current.

import { Refusal, call, post, signIn } from "./api.js";
import { closeDock, enterDock, openSession } from "./dock.js";
import { ask, byId, el } from "./dom.js";
import * as draw from "./draw.js";
import { dismiss, notify, report } from "./notice.js";
import * as passkeys from "./passkeys.js";
import { Screen } from "./screen.js";

const TYPING_PAUSE_MS = 120;
const count = el("span.badge.warn", { id: "count", hidden: true });
const capitalised = (word) => word[0].toUpperCase() + word.slice(1);
const reporting = (action) => (event) => Promise.resolve(action(event)).catch(report);
let screen;
let isActing = false;

function showView(view, chosen) {
  for (const entry of byId("views").children) entry.ariaCurrent = entry.dataset.view === view;
  byId("heading").textContent = capitalised(view);
  byId("search-box").hidden = view !== "log";
  byId("enrol").hidden = view !== "approvers";
  byId("list").scrollTop = 0;
  if (document.activeElement.closest("#views")) document.activeElement.blur();
  sessionStorage.setItem("view", view);
  return screen.show(view, view === "log" ? byId("search").value : "", chosen);
}

async function act(action) {
  if (isActing) return;
  isActing = true;
  dismiss();
  await perform(action).catch(report);
  isActing = false;
}

async function perform(action) {
  const { verb, target, label, warning } = action;
  if (warning && !(await ask({ title: label, text: warning, yes: "Go ahead" }))) return;
  if (verb === "session") return openSession(target, screen.on);
  const result = await (action.shown ? passkeys.approve(action, () => screen.offers(action)) : call("perform", { verb, target }));
  if (result.sections) await screen.open(result);
  else notify(result, screen.on);
  if (screen.view === "waiting") screen.forgetChoice(target);
  await screen.refresh();
}

async function enrol() {
  const text = "Name it. Routes and receipts will know this key by that name.";
  const name = await ask({ title: "Enrol a passkey", text, yes: "Enrol", needsAnswer: true });
  if (!name) return;
  notify(await passkeys.enrol(name), screen.on);
  await showView("approvers", name);
}

async function verifyFile(file) {
  if (file) await screen.open(await post(`verify-file?${new URLSearchParams({ name: file.name })}`, file));
  byId("file").value = "";
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  sessionStorage.setItem("theme", (root.dataset.theme = isDark ? "light" : "dark"));
}

function search() {
  const showing = screen.view === "log" || showView("log");
  byId("search").select();
  return showing;
}

function goBack() {
  byId("list").focus();
  return byId("notice").hidden ? screen.back() : dismiss();
}

const KEYS = {
  j: () => screen.move(1),
  k: () => screen.move(-1),
  m: () => screen.earlier(),
  p: () => byId("sheet").querySelector("button.badge")?.click(),
  e: enrol,
  f: () => byId("file").click(),
  t: switchTheme,
  "/": search,
  "?": () => byId("keys").showModal(),
  Escape: goBack,
  F6: enterDock,
};
// These keep their usual meaning once the focus is on a control or in the sheet.
const LIST_KEYS = { ArrowDown: KEYS.j, ArrowUp: KEYS.k, Enter: () => byId("sheet").firstChild.focus() };

function handlerFor({ key, target, repeat }) {
  if (target === byId("search")) return ["Escape", "Enter", "ArrowDown"].includes(key) && (() => byId("list").focus());
  const button = [...document.querySelectorAll("#views button, #sheet footer button")].find((b) => b.dataset.key === key);
  if (button) return !repeat && (() => button.click());
  const isInList = !target.closest(key === "Enter" ? "#sheet, button" : "#sheet");
  return KEYS[key] ?? (isInList && LIST_KEYS[key]);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  const handler = handlerFor(event);
  if (!handler) return;
  event.preventDefault();
  return handler();
}

function connectControls(views) {
  views.forEach((view, at) => {
    const parts = [el("span", {}, capitalised(view)), view === "waiting" && count, el("kbd", {}, `${at + 1}`)];
    const entry = el("button.entry", { onclick: reporting(() => showView(view)) }, parts);
    Object.assign(entry.dataset, { view, key: at + 1 });
    byId("views").append(entry);
  });
  const clicks = { enrol, theme: switchTheme, help: KEYS["?"], "pick-file": KEYS.f, "dock-close": closeDock, notice: dismiss };
  for (const [id, action] of Object.entries(clicks)) byId(id).onclick = reporting(action);
  let typing = 0;
  byId("search").oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(reporting(() => screen.view === "log" && showView("log")), TYPING_PAUSE_MS);
  };
  byId("keys").onclick = () => byId("keys").close();
  byId("file").onchange = reporting(() => verifyFile(byId("file").files[0]));
  document.onkeydown = reporting(onKey);
  document.ondragover = document.ondragleave = document.ondrop = reporting((event) => {
    event.preventDefault();
    byId("drop").hidden = event.type !== "dragover";
    return event.type === "drop" && verifyFile(event.dataTransfer.files[0]);
  });
}

async function keepCurrent({ pulse_ms }) {
  for (let seen = null; ; await new Promise((resolve) => setTimeout(resolve, pulse_ms))) {
    try {
      const { waiting, mark } = await call("pulse");
      Object.assign(count, { textContent: waiting, hidden: !waiting });
      document.title = waiting ? `(${waiting}) Seal` : "Seal";
      if (mark !== seen) await screen.refresh();
      [seen, byId("lost").hidden] = [mark, true];
    } catch (error) {
      if (error.token === "cockpit_sign_in_required") throw error;
      byId("lost").hidden = false;
    }
    for (const time of document.querySelectorAll("time[data-until]")) time.textContent = draw.timeLeft(time.dataset.until);
  }
}

function showSignedOut(error) {
  const rows = (error.next ?? []).map((text) => ({ text, has_commands: true }));
  const sections = error instanceof Refusal ? [{ rows, code: [], tone: "plain" }] : [];
  document.body.classList.add("signed-out");
  document.onkeydown = null;
  byId("list").replaceChildren();
  byId("sheet").replaceChildren(...draw.sheet({ title: capitalised(error.message), sections, actions: [] }));
}

addEventListener("hashchange", () => location.reload());
document.documentElement.dataset.theme = sessionStorage.getItem("theme") ?? "";
try {
  const hello = await signIn();
  screen = new Screen(hello, act, report);
  byId("project").textContent = hello.project;
  connectControls(hello.views);
  await showView(sessionStorage.getItem("view") ?? hello.views[0]);
  await keepCurrent(hello);
} catch (error) {
  showSignedOut(error);
}
