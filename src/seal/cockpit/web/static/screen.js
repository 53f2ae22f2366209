// What is on the screen, and how it is kept current.

import { call } from "./api.js";
import { byId } from "./dom.js";
import * as draw from "./draw.js";

export class Screen {
  view = "";
  query = "";
  pages = 1;
  #listing = null;
  #chosen = null;
  /** The last choice that the person made, as against one that took another's place. */
  #picked = null;
  #actions = [];
  /** What was opened from the chosen item: ids of records, and sheets that came as an answer. */
  #trail = [];
  #drawn = { listing: "", sheet: "", of: null, from: "", isLive: true };
  #turns = { listing: 0, sheet: 0 };
  #wait = 0;
  #arming = 0;

  constructor(pace, act, report) {
    this.pace = pace;
    this.on = {
      act,
      choose: (key) => this.choose(key).catch(report),
      open: (what) => this.open(what).catch(report),
      back: () => this.back().catch(report),
      earlier: () => this.earlier().catch(report),
    };
  }

  show(view, query = "", chosen = null) {
    Object.assign(this, { view, query, pages: 1 });
    [this.#chosen, this.#trail, this.#listing, this.#wait] = [chosen, [], null, 0];
    this.#turns.sheet++;
    this.#disarm();
    return this.refresh();
  }

  async earlier() {
    if (!this.#listing?.has_earlier) return;
    this.pages++;
    await this.refresh();
  }

  async refresh() {
    const turn = ++this.#turns.listing;
    const listing = await call("listing", { view: this.view, query: this.query, pages: this.pages });
    if (turn !== this.#turns.listing) return;
    this.#listing = listing;
    this.#keepChoice();
    const text = JSON.stringify([this.view, listing]);
    if (text !== this.#drawn.listing) byId("list").replaceChildren(...draw.listing(listing, this.view, this.on));
    this.#drawn.listing = text;
    byId("note").textContent = listing.note;
    await this.#showSheet();
  }

  /** Whether the sheet on the screen is still the one that this approval was begun on. */
  offers({ shown }) {
    return this.#actions.some((each) => each.shown === shown);
  }

  /** A call was answered here, so the next one that takes its place is expected, unless the person has moved on. */
  forgetChoice(answered) {
    if (this.#picked === this.#chosen && this.#picked !== answered) return;
    [this.#chosen, this.#wait] = [null, 0];
    this.#disarm();
  }

  #keepChoice() {
    const { items } = this.#listing;
    const isGone = this.view === "waiting" && this.#chosen && !items.some(({ key }) => key === this.#chosen);
    if (isGone) [this.#chosen, this.#wait] = [null, performance.now() + this.pace.reaction_ms];
    this.#chosen ??= items[0]?.key ?? null;
  }

  async choose(key) {
    [this.#chosen, this.#picked, this.#trail, this.#wait] = [key, key, [], 0];
    const showing = this.#showSheet();
    byId("list").querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
    await showing;
  }

  async move(by) {
    const items = this.#listing?.items ?? [];
    const next = items[items.findIndex(({ key }) => key === this.#chosen) + by];
    if (next) await this.choose(next.key);
    else if (by > 0) await this.earlier();
  }

  open(what) {
    if (this.#trail.at(-1) !== what) this.#trail.push(what);
    this.#drawn.from = "";
    return this.#showSheet();
  }

  back() {
    this.#trail.pop();
    return this.#showSheet();
  }

  async #showSheet() {
    for (const node of byId("list").querySelectorAll(".item")) node.ariaCurrent = node.dataset.key === this.#chosen;
    const of = this.#trail.at(-1) ?? this.#chosen;
    const from = JSON.stringify([this.#trail.length, this.#listing?.items.find(({ key }) => key === of)]);
    const [isSame, turn] = [of === this.#drawn.of, ++this.#turns.sheet];
    if (isSame && from === this.#drawn.from && !this.#drawn.isLive) return;
    if (!isSame) this.#disarm();
    const view = this.#trail.length ? "log" : this.view;
    const sheet = typeof of === "string" ? await call("sheet", { view, key: of }) : (of ?? this.#listing?.empty);
    if (turn !== this.#turns.sheet || !sheet) return;
    const text = JSON.stringify([this.#trail.length, sheet]);
    if (text !== this.#drawn.sheet) this.#replaceSheet(sheet, isSame);
    Object.assign(this.#drawn, { sheet: text, of, from, isLive: sheet.is_live });
  }

  #replaceSheet(sheet, keepsPlace) {
    const pane = byId("sheet");
    const [place, hadFocus] = [keepsPlace ? pane.firstChild?.scrollTop : 0, pane.contains(document.activeElement)];
    pane.replaceChildren(...draw.sheet(sheet, this.#trail.length > 0, this.on));
    this.#actions = sheet.actions;
    pane.firstChild.scrollTop = place ?? 0;
    if (hadFocus) pane.firstChild.focus();
    if (this.view !== "waiting") return;
    // A key or a click that was meant for the call before must not land on this one.
    this.#enable(false);
    this.#arming = setTimeout(() => this.#enable(true), Math.max(this.pace.glance_ms, this.#wait - performance.now()));
  }

  #disarm() {
    this.#enable(false);
    this.#drawn.sheet = this.#drawn.from = "";
  }

  #enable(isEnabled) {
    clearTimeout(this.#arming);
    for (const button of byId("sheet").querySelectorAll("footer button")) button.disabled = !isEnabled;
  }
}
