import { colourOf } from "./colours.js";

/** @typedef {import("./chunks.js").Shape} Shape */

/** Draws tools over the video. Coordinates are the video's own pixels. */
export class Overlay {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number[]} size
   * @param {string[]} names
   */
  constructor(canvas, [width, height], names) {
    this.names = names;
    this.size = [width, height];
    /** One thousandth of the width, so that marks look the same at every resolution. */
    this.unit = width / 1000;
    canvas.width = 1400;
    canvas.height = Math.round((1400 * height) / width);
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.scale(canvas.width / width, canvas.height / height);
    this.pen.translate(0.5, 0.5);
    this.pen.lineJoin = this.pen.lineCap = "round";
    this.pen.font = `600 ${21 * this.unit}px system-ui, sans-serif`;
    this.pen.textAlign = "center";
  }

  /**
   * @param {Shape[]} shapes
   * @param {Shape[][]} history the frames before, newest first
   * @param {Set<string>} layers
   */
  draw(shapes, history, layers) {
    this.pen.clearRect(-1, -1, this.size[0] + 2, this.size[1] + 2);
    for (const shape of shapes) {
      this.pen.strokeStyle = this.pen.fillStyle = colourOf(shape.tool);
      if (layers.has("masks") || layers.has("outlines")) this.#outline(shape, layers.has("masks"));
      if (layers.has("lines")) this.#line(shape.base, shape.tip, 2, 0.9);
      if (layers.has("trails")) this.#trail(shape, history);
      if (layers.has("tips")) this.#tip(shape);
    }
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
  #tip({ tool, tip, base }) {
    const [x, y] = [0, 1].map((axis) => (tip[axis] + base[axis]) / 2);
    this.pen.strokeStyle = "#000";
    this.pen.beginPath();
    this.pen.arc(tip[0], tip[1], 7 * this.unit, 0, 2 * Math.PI);
    this.#stroke(4, 1);
    this.pen.fill();
    this.pen.strokeText(this.names[tool], x, y - 12 * this.unit);
    this.pen.fillText(this.names[tool], x, y - 12 * this.unit);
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
