/** A canvas over a picture, to point at and draw on in the picture's own pixels. */
export class Sketch {
  /**
   * @param {HTMLCanvasElement} canvas shown with `object-fit: contain`
   * @param {number[]} size
   */
  constructor(canvas, [width, height]) {
    this.canvas = canvas;
    this.size = [width, height];
    /** One thousandth of the width, so that marks look the same at every resolution. */
    this.unit = width / 1000;
    canvas.width = 1400;
    canvas.height = Math.round((1400 * height) / width);
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.scale(canvas.width / width, canvas.height / height);
    this.pen.translate(0.5, 0.5);
    this.pen.lineJoin = this.pen.lineCap = "round";
  }

  clear() {
    this.pen.clearRect(-1, -1, this.size[0] + 2, this.size[1] + 2);
  }

  /**
   * The pixel under the pointer, or the nearest one.
   * @param {MouseEvent} event
   */
  pixelAt({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    const scale = Math.min(box.width / this.size[0], box.height / this.size[1]);
    const fromMiddle = [clientX - box.left - box.width / 2, clientY - box.top - box.height / 2];
    return this.size.map((side, axis) => Math.max(0, Math.min(Math.floor(side / 2 + fromMiddle[axis] / scale), side - 1)));
  }

  /**
   * @param {number[]} point
   * @param {string} colour
   * @param {number} radius in thousandths of the width
   */
  dot([x, y], colour, radius) {
    Object.assign(this.pen, { fillStyle: colour, strokeStyle: "#000", lineWidth: 4 * this.unit, globalAlpha: 1 });
    this.pen.beginPath();
    this.pen.arc(x, y, radius * this.unit, 0, 2 * Math.PI);
    this.pen.stroke();
    this.pen.fill();
  }
}
