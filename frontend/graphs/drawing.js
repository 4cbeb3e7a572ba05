/** Drawing, moving and resizing boxes with a pointer, and outlining with a click. */

import { corners } from "./overlay.js";

/**
 * @param {import("./overlay.js").GraphOverlay} overlay
 * @param {import("./editor.js").Editor} editor
 */
export function wireDrawing({ root, size, unit }, editor) {
  /** @param {PointerEvent} event */
  const place = ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(root.getScreenCTM()?.inverse());
    return [x, y].map((value, at) => Math.round(Math.max(0, Math.min(value, size[at]))));
  };
  root.addEventListener("click", (event) => editor.isOpen && event.stopPropagation()); // it would play the video
  root.addEventListener("pointerdown", (down) => {
    if (!editor.begin()) return;
    const [start, held] = [place(down), editor.selected?.box];
    const grip = held ? corners(held).findIndex((corner) => distance(corner, start) < 10 * unit) : -1;
    const anchor = held && grip >= 0 ? corners(held)[(grip + 2) % 4] : start;
    const isMove = held && grip < 0 && contains(held, start);
    let hasMoved = false;
    root.setPointerCapture(down.pointerId);
    root.onpointermove = (event) => {
      const now = place(event);
      if (!hasMoved && distance(now, start) < 4 * unit) return;
      if (!hasMoved && !isMove && grip < 0) editor.add(around([...anchor, ...now]));
      hasMoved = true;
      editor.setBox(isMove ? shifted(held, [now[0] - start[0], now[1] - start[1]], size) : around([...anchor, ...now]));
    };
    root.onpointerup = root.onpointercancel = ({ type, shiftKey }) => {
      root.onpointermove = root.onpointerup = root.onpointercancel = null;
      if (!hasMoved && type === "pointerup") editor.click(start, shiftKey);
    };
  });
  document.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const box = editor.selected?.box;
    if (!(event.altKey && step && box && editor.begin())) return;
    event.preventDefault();
    const by = step.map((each) => Math.round(each * 5 * unit));
    const moved = shifted(box, by, size);
    editor.setBox(event.shiftKey ? around([...box.slice(0, 2), ...moved.slice(2)]) : moved);
  });
}

/** @param {number[]} points x, y, x, y… */
export function around(points) {
  const [xs, ys] = [0, 1].map((axis) => points.filter((_, at) => at % 2 === axis));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/** @type {(box: number[], point: number[]) => boolean} */
export const contains = ([x1, y1, x2, y2], [x, y]) => x1 <= x && x <= x2 && y1 <= y && y <= y2;

/** @type {(outline: number[], point: number[]) => boolean} */
export const encloses = (outline, [x, y]) =>
  Boolean(new OffscreenCanvas(1, 1).getContext("2d")?.isPointInPath(new Path2D(`M${outline.join(" ")}Z`), x, y));

/** @type {(a: number[], b: number[]) => number} */
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @type {(box: number[], by: number[], size: number[]) => number[]} */
function shifted(box, by, size) {
  const allowed = by.map((step, axis) => Math.max(-box[axis], Math.min(step, size[axis] - box[axis + 2])));
  return box.map((side, at) => side + allowed[at % 2]);
}
