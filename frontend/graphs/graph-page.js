/** The clinician's page: the video, its graph, the timeline and the summary. */

import { fetchOk, need } from "../dom.js";
import { openViewer, settings } from "../viewer.js";
import { Diagram } from "./diagram.js";
import { wireDrawing } from "./drawing.js";
import { Editor } from "./editor.js";
import { GraphOverlay } from "./overlay.js";
import { Reading } from "./reading.js";
import { Timeline } from "./timeline.js";
import { graph } from "./words.js";

const LONGEST_STILL_S = 3;

export class Page {
  /** @type {Reading[]} */
  readings = [];
  /** @type {import("./lanes.js").Difference[]} */
  #differences = [];
  latestEdit = 0;
  /** @type {Diagram | undefined} */
  #diagram;
  /** @type {Editor | undefined} */
  #editor;

  /** @param {import("../player.js").Player} player */
  constructor(player) {
    const second = document.querySelector("#beside .screen");
    this.player = player;
    this.overlay = new GraphOverlay(need(".screen", HTMLElement, player.root), settings.size);
    this.secondOverlay = second && new GraphOverlay(second, settings.size);
    this.timeline = new Timeline(need("#timeline", HTMLElement), player);
    if (second instanceof HTMLElement) second.style.aspectRatio = settings.size.join(" / ");
  }

  async start() {
    await this.load();
    if (graph.editing) this.#wireEditor(new Editor(need("#editor", HTMLFormElement), this, graph.editing));
    need(".layers", HTMLElement).addEventListener("change", () => this.draw());
    this.player.onFrame((frame) => {
      this.#editor?.follow();
      this.draw();
      // A dataset's frames come in runs, with minutes between them.
      const { times, video } = this.player;
      if (!video.paused && times[frame + 1] - times[frame] > LONGEST_STILL_S) this.player.seek(frame + 1);
    });
  }

  async load() {
    const sent = await (await fetchOk(`reading.json${location.search}`)).json();
    this.readings = sent.readings.map((/** @type {any} */ each) => new Reading(each));
    [this.#differences, this.latestEdit] = [sent.differences, sent.latest_edit];
    need("#summary", HTMLElement).innerHTML = sent.summary; // rendered, and so escaped, by the server
    const diagram = document.querySelector(".diagram");
    if (diagram) this.#diagram = new Diagram(diagram, this.readings[0]);
    this.timeline.show(this.readings, this.#differences);
    this.draw();
  }

  draw() {
    const seconds = this.player.times[this.player.frame];
    const [things, others] = this.readings.map((reading) => reading.thingsAt(seconds));
    const differing = this.#differences.find((span) => span.start_s <= seconds + 1e-3 && seconds + 1e-3 < span.end_s)?.tools;
    const isTicked = need(".layers input", HTMLInputElement).checked;
    if (this.#editor?.isShown) this.overlay.draw(this.#editor.things, this.#editor);
    else this.overlay.draw(isTicked ? things : [], { differing });
    this.#diagram?.draw(things);
    if (this.secondOverlay) {
      const [copy, { picture }] = [need("#beside canvas", HTMLCanvasElement), this.player];
      if (copy.width !== picture.width) Object.assign(copy, { width: picture.width, height: picture.height });
      copy.getContext("2d")?.drawImage(picture, 0, 0);
      this.secondOverlay.draw(isTicked ? others : [], { differing });
    }
  }

  /** @param {Editor} editor */
  #wireEditor(editor) {
    this.#editor = editor;
    wireDrawing(this.overlay, editor);
    const toggle = document.querySelector("#correct");
    toggle?.addEventListener("click", () => {
      editor.form.hidden = !editor.form.hidden;
      toggle.ariaPressed = String(editor.isOpen);
      this.player.step(0);
      editor.follow();
      this.draw();
    });
  }
}

await new Page(await openViewer()).start();
