import { colourOf } from "./colours.js";
import { Sketch } from "./sketch.js";

/**
 * `hidden` is a tip inside tissue, and `meets` where the tool's line meets the ultrasound plane.
 * @typedef {import("./chunks.js").Shape &
 *           {predicted?: boolean, hidden?: number[], meets?: number[], parallel?: boolean}} Shape
 */

const PLANE = -1; // in place of a tool's number

/** Draws tools over the video. Coordinates are the video's own pixels. */
export class Overlay extends Sketch {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number[]} size
   * @param {string[]} names
   */
  constructor(canvas, size, names) {
    super(canvas, size);
    this.names = names;
    this.pen.font = `600 ${21 * this.unit}px system-ui, sans-serif`;
    this.pen.textAlign = "center";
  }

  /**
   * @param {Shape[]} shapes
   * @param {Shape[][]} history the frames before, newest first
   * @param {Set<string>} layers
   */
  draw(shapes, history, layers) {
    this.clear();
    for (const shape of shapes) {
      this.pen.strokeStyle = this.pen.fillStyle = shape.tool === PLANE ? "#fff" : colourOf(shape.tool);
      if (shape.tool === PLANE) {
        if (layers.has("outlines")) this.#dashed(() => this.#outline(shape, false));
        continue;
      }
      if (layers.has("masks") || layers.has("outlines")) this.#outline(shape, layers.has("masks"));
      if (layers.has("lines") && !shape.predicted) this.#line(shape.base, shape.tip, 2, 0.9);
      if (layers.has("trails")) this.#trail(shape, history);
      if (layers.has("tips")) {
        this.#unseen(shape);
        this.#tip(shape);
      }
    }
  }

  /**
   * What the tracker alone says is dashed.
   * @param {Shape} shape
   */
  #unseen({ tip, base, predicted, hidden, meets }) {
    const end = predicted ? base : (hidden ?? meets);
    if (end) this.#dashed(() => this.#line(tip, end, 2.5, 1));
    if (hidden) {
      this.pen.beginPath();
      this.pen.arc(hidden[0], hidden[1], 7 * this.unit, 0, 2 * Math.PI);
      this.#stroke(2.5, 1);
    }
    if (meets) {
      const [[x, y], arm] = [meets, 9 * this.unit];
      for (const side of [arm, -arm]) this.#line([x - arm, y - side], [x + arm, y + side], 4, 1);
    }
  }

  /** @param {() => void} draw */
  #dashed(draw) {
    this.pen.setLineDash([8 * this.unit, 8 * this.unit]);
    draw();
    this.pen.setLineDash([]);
  }

  /**
   * @param {Shape} shape
   * @param {boolean} isFilled
   */
  #outline(shape, isFilled) {
    this.pen.beginPath();
    for (const points of shape.outlines) {
      this.pen.moveTo(points[0], points[1]);
      for (let at = 2; at < points.length; at += 2) this.pen.lineTo(points[at], points[at + 1]);
      this.pen.closePath();
    }
    this.pen.globalAlpha = isFilled ? 0.28 : 0.1;
    this.pen.fill();
    this.#stroke(2.5, 1);
  }

  /**
   * @param {Shape} shape
   * @param {Shape[][]} history
   */
  #trail(shape, history) {
    let from = shape.tip;
    for (const [age, shapes] of history.entries()) {
      const earlier = shapes.find((each) => each.tool === shape.tool);
      if (!earlier) break;
      this.#line(from, earlier.tip, 3, 1 - age / history.length);
      from = earlier.tip;
    }
  }

  /** @param {Shape} shape */
  #tip({ tool, tip, base, predicted, parallel }) {
    const [x, y] = [0, 1].map((axis) => (tip[axis] + base[axis]) / 2);
    const name = this.names[tool] + (predicted ? " (predicted)" : parallel ? " (parallel to the plane)" : "");
    this.dot(tip, colourOf(tool), 7);
    this.pen.strokeText(name, x, y - 12 * this.unit);
    this.pen.fillText(name, x, y - 12 * this.unit);
  }

  /**
   * @param {number[]} from
   * @param {number[]} to
   * @param {number} width
   * @param {number} opacity
   */
  #line(from, to, width, opacity) {
    this.pen.beginPath();
    this.pen.moveTo(from[0], from[1]);
    this.pen.lineTo(to[0], to[1]);
    this.#stroke(width, opacity);
  }

  /**
   * @param {number} width
   * @param {number} opacity
   */
  #stroke(width, opacity) {
    this.pen.lineWidth = width * this.unit;
    this.pen.globalAlpha = opacity;
    this.pen.stroke();
  }
}
