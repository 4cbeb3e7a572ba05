/** The timeline's zoom, playhead and jumps. */

import { need } from "../dom.js";
import { NAMES_WIDTH, paintLanes, rowsOf } from "./lanes.js";
import { colourOfAct, graph, spoken } from "./words.js";

/** @typedef {import("./reading.js").Thing} Thing */

const FEWEST_FRAMES = 10;

export class Timeline {
  /** @type {import("./reading.js").Reading[]} */
  #readings = [];
  /** @type {import("./lanes.js").Difference[]} */
  #differences = [];
  #window = [0, 0];

  /**
   * @param {HTMLElement} root
   * @param {import("../player.js").Player} player
   */
  constructor(root, player) {
    this.root = root;
    this.player = player;
    this.canvas = need("canvas", HTMLCanvasElement, root);
    this.playhead = need(".playhead", HTMLElement, root);
    this.wanted = need("select", HTMLSelectElement, root);
    this.#wirePointer();
    this.#wireButtons();
    new ResizeObserver(() => this.#paint()).observe(root);
    player.onFrame(() => this.#follow());
  }

  /**
   * @param {import("./reading.js").Reading[]} readings
   * @param {import("./lanes.js").Difference[]} differences
   */
  show(readings, differences) {
    [this.#readings, this.#differences] = [readings, differences];
    if (!this.#window[1]) this.#window = [0, readings[0].endS];
    const tools = readings.flatMap(({ lanes }) => lanes.flatMap(({ runs }) => runs.map((run) => run.tool)));
    const acts = graph.words.interactions.filter((act) => tools.some(holds(act)));
    const chosen = this.wanted.value;
    this.wanted.replaceChildren(...[...acts.slice(1), ...acts.slice(0, 1)].map((act) => new Option(spoken(act), act)));
    if (tools.some(holds("uncertain?"))) this.wanted.add(new Option("uncertain", "uncertain?"));
    if (differences.length) this.wanted.add(new Option("difference", "different?"), 0);
    this.wanted.selectedIndex = Math.max(0, [...this.wanted.options].findIndex(({ value }) => value === chosen));
    need(".acts", HTMLElement, this.root).replaceChildren(...acts.map(legendEntry));
    this.#paint();
  }

  get #nowS() {
    return this.player.times[this.player.frame];
  }

  /**
   * @param {number} fromS
   * @param {number} widthS
   */
  #look(fromS, widthS) {
    const start = Math.max(0, Math.min(fromS, this.#readings[0].endS - widthS));
    this.#window = [start, start + widthS];
    this.#paint();
  }

  /**
   * @param {number} factor
   * @param {number} aroundS stays where it is
   */
  #zoom(factor, aroundS) {
    const [[fromS, toS], { endS }] = [this.#window, this.#readings[0]];
    const widthS = Math.min(endS, Math.max((toS - fromS) / factor, (FEWEST_FRAMES * endS) / this.player.times.length));
    this.#look(aroundS - ((aroundS - fromS) * widthS) / (toS - fromS), widthS);
  }

  #paint() {
    if (!this.#readings.length) return;
    paintLanes(this.canvas, rowsOf(this.#readings), this.#differences, this.#window, this.player.times);
    this.root.dataset.window = this.#window.map((seconds) => seconds.toFixed(2)).join(" ");
    this.#placePlayhead();
  }

  #follow() {
    const [fromS, toS] = this.#window;
    if (toS && (this.#nowS < fromS || this.#nowS > toS)) this.#look(this.#nowS - 0.1 * (toS - fromS), toS - fromS);
    else this.#placePlayhead();
  }

  #placePlayhead() {
    const share = (this.#nowS - this.#window[0]) / (this.#window[1] - this.#window[0]);
    this.playhead.hidden = !(share >= 0 && share <= 1);
    this.playhead.style.left = `calc(${NAMES_WIDTH}px + ${share} * (100% - ${NAMES_WIDTH}px))`;
  }

  /** @param {number} x */
  #secondsAt(x) {
    const share = (x - NAMES_WIDTH) / (this.canvas.clientWidth - NAMES_WIDTH);
    return this.#window[0] + share * (this.#window[1] - this.#window[0]);
  }

  #wirePointer() {
    this.canvas.addEventListener("pointerdown", (down) => {
      const heldS = this.#secondsAt(down.offsetX);
      let hasMoved = false;
      this.canvas.setPointerCapture(down.pointerId);
      this.canvas.onpointermove = ({ offsetX }) => {
        hasMoved ||= Math.abs(offsetX - down.offsetX) > 4;
        const [fromS, toS] = this.#window;
        if (hasMoved) this.#look(fromS + heldS - this.#secondsAt(offsetX), toS - fromS);
      };
      this.canvas.onpointerup = this.canvas.onpointercancel = ({ type }) => {
        this.canvas.onpointermove = null;
        if (type === "pointerup" && !hasMoved && down.offsetX >= NAMES_WIDTH) this.player.seekToTime(heldS);
      };
    });
    this.canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // the plain wheel scrolls the page
      event.preventDefault();
      this.#zoom(Math.exp(-event.deltaY / 200), this.#secondsAt(event.offsetX));
    });
  }

  #wireButtons() {
    for (const button of this.root.querySelectorAll("button")) {
      const { zoom, jump } = button.dataset;
      button.addEventListener("click", () => (zoom ? this.#zoom(Number(zoom), this.#nowS) : this.#jump(Number(jump))));
    }
  }

  /** @param {number} direction */
  #jump(direction) {
    const { value } = this.wanted;
    const firsts = this.#differences.filter((span, at, all) => all[at - 1]?.end_s !== span.start_s);
    const starts = value === "different?" ? firsts.map((span) => span.start_s) : this.#readings[0].startsOf(holds(value));
    const beyond = starts.filter((seconds) => direction * (seconds - this.#nowS) > 0.05);
    const found = beyond.at(direction > 0 ? 0 : -1);
    need("output", HTMLOutputElement, this.root).value = found === undefined ? `There is no ${direction > 0 ? "later" : "earlier"} one.` : "";
    if (found !== undefined) this.player.seekToTime(found);
  }
}

/** @param {string} act */
function holds(act) {
  return (/** @type {Thing} */ { status, acts }) => (status === "uncertain" ? act === "uncertain?" : acts.includes(act));
}

/** @param {string} act */
function legendEntry(act) {
  const [entry, swatch] = [document.createElement("span"), document.createElement("span")];
  swatch.className = "swatch";
  swatch.style.color = colourOfAct(act);
  entry.append(swatch, spoken(act));
  return entry;
}
