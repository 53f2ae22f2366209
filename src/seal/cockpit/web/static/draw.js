// Draws the shapes of model.py. `on` holds what to do when something is chosen, opened or pressed.

import { el } from "./dom.js";

const LINES_IN_A_BLOCK = 200;
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });

export function badge(shown, on) {
  if (!shown) return null;
  if (!shown.proof) return el(`span.badge.${shown.tone}`, {}, shown.text);
  const onclick = (event) => {
    event.stopPropagation();
    on.open(shown.proof);
  };
  return el(`button.badge.${shown.tone}`, { onclick, title: `Open and verify record ${shown.proof}` }, shown.text);
}

export function words({ text, has_commands }) {
  return has_commands ? text.split("`").map((part, at) => (at % 2 ? el("code", {}, part) : part)) : [text];
}

export function listing({ items, has_earlier }, view, on) {
  const nodes = [];
  const span = view === "sessions" && items.length && [items.at(-1).time, Math.max(...items.map(endOf))];
  let day = null;
  for (const each of items) {
    const its = view !== "waiting" && each.time !== null && calendar.format(each.time);
    if (its && its !== day) nodes.push(el("h2.day", {}, (day = its)));
    nodes.push(item(each, view, span, on));
  }
  if (has_earlier) nodes.push(el("button.button", { id: "earlier", onclick: on.earlier }, "Show earlier", el("kbd", {}, "m")));
  return nodes;
}

function item(each, view, span, on) {
  const state = badge(each.badge, on);
  state.tabIndex = -1;
  const time = when(each, view);
  const isTimeFirst = view === "log" || !each.detail;
  const node = el(
    "div.item",
    { onclick: () => on.choose(each.key) },
    el("div", {}, el("b", {}, each.title), el("span.aside", {}, each.aside), state, isTimeFirst && time),
    each.detail && el("div", {}, el("span.detail", {}, each.detail), !isTimeFirst && time),
    span && track(each, span),
  );
  node.dataset.key = each.key;
  return node;
}

function when({ time, until }, view) {
  if (time === null) return null;
  if (view !== "waiting") return el("time", {}, clock.format(time));
  const node = el("time", {}, timeLeft(until));
  node.dataset.until = until;
  return node;
}

export function timeLeft(until) {
  const seconds = Math.max(0, Math.floor((until - Date.now()) / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} left`;
}

const endOf = (session) => session.until ?? (session.badge.tone === "busy" ? Date.now() : session.time);

function track(session, [first, last]) {
  const bar = el(`i.${session.badge.tone}`);
  const share = (milliseconds) => `${(100 * milliseconds) / Math.max(last - first, 1)}%`;
  bar.style.setProperty("--from", share(session.time - first));
  bar.style.setProperty("--length", share(endOf(session) - session.time));
  return el("div.track", {}, bar);
}

export function sheet(shown, canGoBack, on) {
  const body = el(
    "div.body",
    { tabIndex: -1 },
    canGoBack && el("button.back", { onclick: on.back }, "‹ Back ", el("kbd", {}, "Esc")),
    el("div.title", {}, el("h2", {}, shown.title), badge(shown.badge, on)),
    shown.subtitle && el("p.subtitle", {}, shown.subtitle),
    shown.sections.map((each) => section(each, on)),
  );
  return shown.actions.length ? [body, el("footer", {}, shown.actions.map((each) => button(each, on)))] : [body];
}

function button(action, on) {
  const kind = ["approve", "session", "reattest"].includes(action.verb) ? ".primary" : "";
  const node = el(`button.button${kind}`, { onclick: () => on.act(action) }, action.label, el("kbd", {}, action.key));
  node.dataset.key = action.key;
  return node;
}

function section({ heading, rows, code, tone, is_list }, on) {
  const parts = [heading && el("h3", {}, heading), ...rows.map((each) => row(each, on)), code.length && lines(code)];
  return el(`section.section.${tone}${is_list ? ".list" : ""}`, {}, parts);
}

function row(each, on) {
  const text = each.opens
    ? el("button.text.link", { onclick: () => on.open(each.opens) }, words(each))
    : el("span.text", {}, words(each));
  return el("div.row", {}, each.label && el("span.label", {}, each.label), badge(each.badge, on), text);
}

/** In blocks, so that the browser lays out only what is in sight of a long call. */
function lines(code) {
  const node = el(code.length > LINES_IN_A_BLOCK ? "div.code.long" : "div.code");
  node.style.setProperty("--gutter", `${String(code.length).length + 3.5}ch`);
  code.forEach((tokens, at) => {
    if (at % LINES_IN_A_BLOCK === 0) node.append(el("div.lines"));
    const line = el("div.line", {}, tokens.map(([kind, text]) => (kind ? el(`span.${kind}`, {}, text) : text)));
    line.dataset.number = at + 1;
    node.lastChild.append(line);
  });
  return node;
}
