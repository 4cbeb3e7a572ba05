/** Marking a frame. A draft stays with its frame until it is saved or discarded. */

import { fetchOk, need } from "../dom.js";
import { around, contains, encloses } from "./drawing.js";
import { freeNumber, thingFields } from "./thing-fields.js";
import { clock, doing, graph, laneName } from "./words.js";

/** @typedef {import("./reading.js").Thing} Thing */

export class Editor {
  /** @type {Thing[]} */
  things = [];
  /** @type {Thing | undefined} */
  selected;
  /** @type {number[] | undefined} The outline that the selected box was made from. */
  outline;
  frame = -1;
  #isChanged = false;
  #lastName = graph.words.tools[0];
  /** @type {Promise<number[][]>} */
  #outlines = Promise.resolve([]);

  /**
   * @param {HTMLFormElement} form
   * @param {import("./graph-page.js").Page} page
   * @param {NonNullable<typeof graph.editing>} addresses
   */
  constructor(form, page, addresses) {
    this.form = form;
    this.page = page;
    this.addresses = addresses;
    const [width, height] = page.overlay.size;
    /** @type {Record<string, () => unknown>} */
    const actions = {
      add: () => this.begin() && this.add([0.4 * width, 0.4 * height, 0.6 * width, 0.6 * height].map(Math.round)),
      remove: () => this.#remove(),
      discard: () => this.reset(),
      save: () => this.#save(0),
      "save-for": () => this.#save(need("[name=seconds]", HTMLInputElement, form).valueAsNumber || 0),
      "save-until": () => this.#save(this.#seconds(page.player.frame) - this.#seconds(this.frame)),
      undo: () => this.#send("DELETE", {}, () => "Your last edit is undone."),
      "next-pick": () => this.#goToPick(1),
      "previous-pick": () => this.#goToPick(-1),
    };
    form.addEventListener("submit", (event) => event.preventDefault());
    for (const button of form.querySelectorAll("button")) button.addEventListener("click", actions[button.name]);
    page.player.video.addEventListener("pause", () => this.follow());
    addEventListener("beforeunload", (event) => this.#isChanged && event.preventDefault());
  }

  get isOpen() {
    return !this.form.hidden;
  }

  /** Whether the picture shows the draft's frame. */
  get isShown() {
    return this.isOpen && this.page.player.video.paused && this.frame === this.page.player.frame;
  }

  /** Moves to the player's frame, unless there are changes to keep. */
  follow() {
    const { video, frame } = this.page.player;
    if (this.isOpen && !this.#isChanged && video.paused && frame !== this.frame) this.reset();
    else this.#describe();
  }

  reset() {
    const before = this.selected;
    [this.frame, this.#isChanged, this.outline] = [this.page.player.frame, false, undefined];
    // An uncertain guess is left out, so that saving never turns it into a reviewed answer.
    this.things = this.page.readings[0].thingsAt(this.#seconds(this.frame)).map((thing) => ({
      ...thing,
      box: thing.box && thing.box.map(Math.round),
      ...(thing.status === "uncertain" ? { acts: [], target: null, status: /** @type {const} */ ("unknown") } : {}),
    }));
    this.selected = this.things.find((each) => before && laneName(each) === laneName(before)) ?? this.things.find(({ kind }) => kind === "tool");
    const { picks, outlines } = this.addresses;
    this.#outlines = picks.includes(this.frame) ? fetchOk(`${outlines}${this.frame}.json`).then((answer) => answer.json()) : Promise.resolve([]);
    this.#render();
  }

  /** Before a change on the picture. False if the picture is not the draft's. */
  begin() {
    if (!this.isOpen) return false;
    this.page.player.video.pause();
    this.follow();
    if (!this.isShown) this.page.player.seek(this.frame);
    return this.isShown;
  }

  /** @param {number[]} box */
  add(box) {
    const name = this.#lastName;
    this.selected = { kind: "tool", name, number: freeNumber(name, this.things), box, acts: [], target: null, status: "unknown" };
    this.things.push(this.selected);
    this.#change({});
  }

  /** @param {number[]} box */
  setBox(box) {
    this.outline = undefined;
    this.#change({ box });
  }

  /**
   * Selects a box, or outlines what is there. Another click tries the next outline.
   * @param {number[]} point
   * @param {boolean} isMore of the selected tool, which was outlined in parts
   */
  async click(point, isMore) {
    const offered = (await this.#outlines).filter((outline) => encloses(outline, point));
    if (isMore && offered.length && this.selected?.box) return this.setBox(around([...this.selected.box, ...offered[0]]));
    const boxed = this.things.filter(({ box }) => box && contains(box, point)).sort((a, b) => area(a) - area(b));
    const isRetry = this.outline && offered.includes(this.outline);
    if (offered.length && (isRetry || !boxed.some(({ kind }) => kind === "tool"))) {
      this.outline = offered[isRetry && this.outline ? (offered.indexOf(this.outline) + 1) % offered.length : 0];
      if (isRetry) this.#change({ box: around(this.outline) });
      else this.add(around(this.outline));
    } else if (boxed.length) this.#select(boxed[0]);
    else this.#say("No outline is ready there. Drag to draw a box.");
  }

  /** @param {Thing} thing */
  #select(thing) {
    [this.selected, this.outline] = [thing, undefined];
    this.#render();
  }

  /** @param {Partial<Thing>} change */
  #change(change) {
    if (!this.selected) return;
    Object.assign(this.selected, change);
    this.selected.status = this.selected.acts.length ? "reviewed" : "unknown";
    if (this.selected.kind === "tool") this.#lastName = this.selected.name;
    this.#isChanged = true;
    this.#say("");
    this.#render();
  }

  #remove() {
    this.things = this.things.filter((thing) => thing !== this.selected);
    this.#isChanged = true;
    this.#select(this.things[0]);
  }

  /** @param {number} direction */
  #goToPick(direction) {
    if (this.#isChanged) return this.#say("Save or discard this frame first.", true);
    const { player } = this.page;
    const pick = this.addresses.picks.filter((frame) => direction * (frame - player.frame) > 0).at(direction > 0 ? 0 : -1);
    this.#say(pick === undefined ? "There are no more picked frames that way." : "");
    if (pick !== undefined) player.step(0), player.seek(pick);
  }

  /** @param {number} lastingS */
  #save(lastingS) {
    const lane = this.selected?.kind === "tool" ? [this.selected.name, this.selected.number] : null;
    const change = { frame: this.frame, things: this.things, lasting_s: lastingS, lane, seen: this.page.latestEdit };
    return this.#send("POST", change, ({ frames, until_s: untilS }) => {
      if (!lastingS) return "Saved.";
      const isShort = untilS < this.#seconds(change.frame) + lastingS - 1.5;
      return `Saved on ${frames} frames, up to ${clock(untilS)}.${isShort ? " It could not be followed further." : ""}`;
    });
  }

  /**
   * @param {string} method
   * @param {object} body
   * @param {(answer: any) => string} describe
   */
  async #send(method, body, describe) {
    const token = need("[name=csrfmiddlewaretoken]", HTMLInputElement, this.form).value;
    const request = { method, body: JSON.stringify({ ...body, result: graph.result }), headers: { "Content-Type": "application/json", "X-CSRFToken": token } };
    this.form.inert = true;
    try {
      const response = await fetch(this.addresses.edits, request);
      const answer = await response.json();
      if (response.ok || response.status === 409) await this.page.load();
      if (response.ok) this.reset();
      this.#say(response.ok ? describe(answer) : answer.detail, !response.ok);
    } catch {
      this.#say("The server did not answer. Your changes are still here, so try again.", true);
    } finally {
      this.form.inert = false;
    }
  }

  #render() {
    const focused = document.activeElement?.getAttribute("name");
    const chips = this.things.map((thing, at) => {
      const text = thing.kind === "tool" ? `${laneName(thing)}: ${doing(thing)}` : laneName(thing);
      const details = { type: "button", name: `thing-${at}`, textContent: text, ariaPressed: String(thing === this.selected) };
      return Object.assign(document.createElement("button"), details, { onclick: () => this.#select(thing) });
    });
    need(".things", HTMLElement, this.form).replaceChildren(...chips);
    const fields = this.selected ? [thingFields(this.selected, this.things, (change) => this.#change(change))] : [];
    need(".chosen-thing", HTMLElement, this.form).replaceChildren(...fields);
    const again = focused && this.form.elements.namedItem(focused);
    if (again instanceof HTMLElement) again.focus();
    this.#describe();
    this.page.draw();
  }

  #describe() {
    const { frame } = this.page.player;
    const [reading] = this.page.readings;
    const author = reading.moments[reading.indexAt(this.#seconds(this.frame)) ?? -1]?.author;
    const pick = this.addresses.picks.indexOf(this.frame) + 1;
    const parts = [clock(this.#seconds(Math.max(this.frame, 0)), 1), pick && `picked frame ${pick} of ${this.addresses.picks.length}`, this.#isChanged ? "not saved" : author && `marked by ${author}`];
    need(".place", HTMLElement, this.form).textContent = parts.filter(Boolean).join(" · ");
    const button = (/** @type {string} */ name) => need(`[name=${name}]`, HTMLButtonElement, this.form);
    button("save-until").hidden = !(this.#isChanged && frame > this.frame);
    button("save-until").textContent = `Save up to ${clock(this.#seconds(frame), 1)}`;
    button("discard").hidden = !this.#isChanged;
    button("remove").hidden = !this.selected;
  }

  /** @param {string} text */
  #say(text, isProblem = false) {
    const status = need("[role=status]", HTMLElement, this.form);
    status.textContent = text;
    status.classList.toggle("problem", isProblem);
  }

  /** @param {number} frame */
  #seconds(frame) {
    return this.page.player.times[frame];
  }
}

/** @param {Thing} thing */
function area({ box }) {
  return box ? (box[2] - box[0]) * (box[3] - box[1]) : 0;
}
