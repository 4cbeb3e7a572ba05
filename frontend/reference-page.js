import { colourOf, colourToolMarks } from "./colours.js";
import { embedded, need } from "./dom.js";
import { Sketch } from "./sketch.js";

/** @typedef {{tool: number, points: number[][]}} Outline */

const CLOSING_REACH = 10; // thousandths of the width

/** @type {{size: number[], outlines: Outline[]}} */
const { size, outlines } = embedded("drawing");
const form = need("#outlines", HTMLFormElement);
const sketch = new Sketch(need(".easel canvas", HTMLCanvasElement), size);
/** The outline being drawn. @type {number[][]} */
let points = [];
let isSaved = true;

const chosenTool = () => Number(new FormData(form).get("tool"));
let tool = chosenTool();

function draw() {
  const { pen, unit } = sketch;
  sketch.clear();
  for (const outline of [...outlines, { tool, points }]) {
    pen.strokeStyle = pen.fillStyle = colourOf(outline.tool - 1);
    pen.beginPath();
    for (const [x, y] of outline.points) pen.lineTo(x, y);
    if (outline.points !== points) pen.closePath();
    Object.assign(pen, { lineWidth: 2 * unit, globalAlpha: 1 }).stroke();
    if (outline.points !== points) Object.assign(pen, { globalAlpha: 0.2 }).fill();
  }
  for (const [index, point] of points.entries()) sketch.dot(point, colourOf(tool - 1), index ? 3 : 6);
  need("#save", HTMLElement).textContent = outlines.length || points.length ? "Save" : "Save with no tool";
}

function close() {
  if (points.length >= 3) outlines.push({ tool, points });
  points = [];
}

function undo() {
  const reopened = points.length ? undefined : outlines.pop();
  if (reopened) ({ tool, points } = reopened);
  else points.pop();
}

/** @param {() => void} change */
function edit(change) {
  change();
  isSaved = false;
  draw();
}

sketch.canvas.addEventListener("click", (event) => {
  const [x, y] = sketch.pixelAt(event);
  const isClosing = points.length >= 3 && Math.hypot(x - points[0][0], y - points[0][1]) < CLOSING_REACH * sketch.unit;
  if (!points.length) tool = chosenTool();
  edit(isClosing ? close : () => points.push([x, y]));
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && points.length) edit(close);
  else if (event.key === "Backspace") edit(undo);
  else return;
  event.preventDefault();
});
form.addEventListener("change", () => points.length >= 3 && edit(close));
need("#undo", HTMLElement).addEventListener("click", () => edit(undo));
need("#clear", HTMLElement).addEventListener("click", () => edit(() => (outlines.length = points.length = 0)));
form.addEventListener("submit", () => {
  close();
  need("[name=outlines]", HTMLInputElement).value = JSON.stringify(outlines);
  isSaved = true;
});
addEventListener("beforeunload", (event) => isSaved || event.preventDefault());

colourToolMarks();
draw();
