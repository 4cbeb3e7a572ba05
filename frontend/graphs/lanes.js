/** Painting the timeline's lanes for one window of time. */

import { nearest } from "../sorted.js";
import { clock, colourOfAct, doing, GREY, laneName, spoken } from "./words.js";

/**
 * @typedef {{title: string, runs: import("./reading.js").Run[]}} Row
 * @typedef {{start_s: number, end_s: number, tools: string[]}} Difference
 */

export const [NAMES_WIDTH, RULER_HEIGHT, ROW_HEIGHT] = [190, 24, 34];
const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200];
const style = getComputedStyle(document.documentElement);
const [TEXT, MUTED, PAGE, BAD] = ["--text", "--muted", "--page", "--bad"].map((name) => style.getPropertyValue(name));

/**
 * With two readings, each tool's two lanes lie together.
 * @param {import("./reading.js").Reading[]} readings
 * @returns {Row[]}
 */
export function rowsOf(readings) {
  const rows = readings.flatMap(({ lanes }, side) =>
    lanes.map((lane) => ({ title: laneName(lane) + (readings.length > 1 ? ` · ${"AB"[side]}` : ""), runs: lane.runs })),
  );
  return readings.length > 1 ? rows.sort((a, b) => a.title.localeCompare(b.title)) : rows;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Row[]} rows
 * @param {Difference[]} differences
 * @param {number[]} window seconds
 * @param {Float64Array} times
 */
export function paintLanes(canvas, rows, differences, [fromS, toS], times) {
  const [width, height] = [canvas.clientWidth, RULER_HEIGHT + ROW_HEIGHT * Math.max(1, rows.length)];
  canvas.style.height = `${height}px`;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: `13px ${style.fontFamily}`, textBaseline: "middle" });
  const perSecond = (width - NAMES_WIDTH) / (toS - fromS);
  const x = (/** @type {number} */ seconds) => NAMES_WIDTH + (Math.min(toS, Math.max(fromS, seconds)) - fromS) * perSecond;
  const isSeen = (/** @type {{start_s: number, end_s: number}} */ span) => span.end_s > fromS && span.start_s < toS;

  pen.fillStyle = MUTED;
  const tickS = TICKS_S.find((each) => each * perSecond > 70) ?? 14400;
  for (let tick = Math.ceil(fromS / tickS); tick * tickS < toS; tick++) {
    pen.fillRect(x(tick * tickS), 2, 1, RULER_HEIGHT - 4);
    pen.fillText(clock(tick * tickS, tickS < 1 ? 1 : 0), x(tick * tickS) + 4, 9);
  }
  const [first, last] = [nearest(times, fromS), nearest(times, toS)];
  if (last - first < width / 8) for (const time of times.subarray(first, last + 1)) pen.fillRect(x(time), RULER_HEIGHT - 6, 1, 4);

  const hatching = hatch(pen);
  rows.forEach(({ title, runs }, row) => {
    const top = RULER_HEIGHT + row * ROW_HEIGHT + 2;
    pen.fillStyle = PAGE;
    pen.fillRect(NAMES_WIDTH, top, width, ROW_HEIGHT - 4);
    pen.fillStyle = TEXT;
    pen.fillText(title, 0, top + ROW_HEIGHT / 2 - 2, NAMES_WIDTH - 10);
    for (const run of runs.filter(isSeen)) paintRun(pen, run.tool, x(run.start_s), x(run.end_s), top, hatching);
  });

  for (const span of differences.filter(isSeen)) {
    pen.fillStyle = BAD;
    pen.fillRect(x(span.start_s), RULER_HEIGHT - 6, Math.max(1, x(span.end_s) - x(span.start_s)), 6);
  }
}

/**
 * Several interactions share the lane's height.
 * @param {CanvasRenderingContext2D} pen
 * @param {import("./reading.js").Thing} tool
 * @param {number} left
 * @param {number} right
 * @param {number} top
 * @param {CanvasPattern | string} hatching
 */
function paintRun(pen, tool, left, right, top, hatching) {
  const isStated = tool.status === "predicted" || tool.status === "reviewed";
  const bands = isStated ? tool.acts : [doing(tool)];
  const [width, height] = [Math.max(1, right - left), (ROW_HEIGHT - 4) / bands.length];
  bands.forEach((act, band) => {
    pen.fillStyle = isStated ? colourOfAct(act) : tool.status === "uncertain" ? hatching : "#2c3644";
    pen.fillRect(left, top + band * height, width, height);
    const text = spoken(act) + (tool.status === "reviewed" ? " ✓" : "");
    pen.fillStyle = isStated ? "#0b1016" : TEXT;
    if (width > 20 && height > 12 && pen.measureText(text).width < width - 8) pen.fillText(text, left + 4, top + (band + 0.5) * height + 1);
  });
  pen.fillStyle = "#fff";
  if (tool.status === "reviewed") pen.fillRect(left, top + ROW_HEIGHT - 6, width, 3);
}

/** @param {CanvasRenderingContext2D} pen */
function hatch(pen) {
  const tile = new OffscreenCanvas(8, 8);
  const brush = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
  brush.strokeStyle = "#66727f";
  brush.stroke(new Path2D("M0,8 L8,0"));
  return pen.createPattern(tile, "repeat") ?? GREY;
}
