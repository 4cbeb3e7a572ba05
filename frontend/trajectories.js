/** Charts of the tips. Each follows the playhead, and seeks on a click. */

import { colourOf } from "./colours.js";
import { axis, plainText, plot, plotly } from "./plots.js";
import { nearest } from "./sorted.js";

/** @typedef {import("./player.js").Player} Player */
/** @typedef {Record<number, number[] | undefined>} Tips */
/** @typedef {{frame: number, time_s: number, tips_px: Tips, tips_mm: Tips}} Point */

const REDRAW_3D_MS = 250;

export class Trajectories {
  /**
   * @param {Player} player
   * @param {Point[]} points
   * @param {string[]} names
   */
  constructor(player, points, names) {
    this.player = player;
    this.points = points;
    this.names = names;
    this.times = points.map((point) => point.time_s);
  }

  /** @param {any} chart */
  async overTime(chart) {
    const traces = [0, 1].flatMap((side) =>
      this.#traces((tool) => ({
        x: this.times,
        y: this.#values("tips_px", tool, side),
        yaxis: side ? "y2" : "y",
        hovertemplate: "%{x:.2f} s: %{y:.0f} px",
      })),
    );
    await plot(chart, traces, {
      xaxis: axis("Time (s)", { anchor: "y2" }),
      yaxis: axis("Across (px)", { domain: [0.54, 1], fixedrange: true }),
      yaxis2: axis("Down (px)", { domain: [0, 0.46], fixedrange: true, autorange: "reversed" }),
      hoverdistance: -1,
      hovermode: "x",
    });
    const line = playhead(chart, "line");
    this.#follow(chart, () => {
      const { xaxis, _size: area } = chart._fullLayout;
      line.style.height = `${area.h}px`;
      place(line, area, xaxis.l2p(this.player.times[this.player.frame]), 0);
    });
  }

  /**
   * @param {any} chart
   * @param {number[]} size
   */
  async inPicture(chart, [width, height]) {
    const traces = this.#traces((tool) => ({
      x: this.#values("tips_px", tool, 0),
      y: this.#values("tips_px", tool, 1),
      hovertemplate: "%{customdata:.2f} s",
    }));
    await plot(chart, traces, {
      xaxis: axis("Across (px)", { range: [0, width], constrain: "domain" }),
      yaxis: axis("Down (px)", { range: [height, 0], constrain: "domain", scaleanchor: "x" }),
    });
    const dots = this.names.map((_, tool) => playhead(chart, "dot", colourOf(tool)));
    this.#follow(chart, () => {
      const { xaxis, yaxis } = chart._fullLayout;
      const area = { l: xaxis._offset, t: yaxis._offset, w: xaxis._length, h: yaxis._length };
      for (const [tool, dot] of dots.entries()) {
        const [x, y] = this.#now().tips_px[tool] ?? [NaN, NaN];
        place(dot, area, xaxis.l2p(x), yaxis.l2p(y));
      }
    });
  }

  /** @param {any} chart */
  async inSpace(chart) {
    const paths = this.#traces((tool) => ({
      type: "scatter3d",
      ...Object.fromEntries([..."xyz"].map((name, side) => [name, this.#values("tips_mm", tool, side)])),
      hovertemplate: "%{customdata:.2f} s",
      line: { color: colourOf(tool), width: 4 },
    }));
    const color = this.names.map((_, tool) => colourOf(tool));
    const dots = { type: "scatter3d", mode: "markers", hoverinfo: "skip", marker: { color, size: 6 } };
    const axes = [..."xyz"].map((name) => [`${name}axis`, axis(`${name} (mm)`, { nticks: 5 })]);
    const camera = { eye: { x: 1.7, y: 1.7, z: 1.1 } };
    await plot(chart, [...paths, dots], {
      scene: { aspectmode: "data", camera, ...Object.fromEntries(axes) },
      margin: { l: 0, r: 0, t: 0, b: 0 },
    });
    this.#seekOnClick(chart);

    // Redrawing a 3D scene is slow, so it trails the video a little and rests when out of sight.
    let [isDue, isInSight] = [false, false];
    const moveDots = () => {
      if (isDue || !isInSight) return;
      isDue = true;
      setTimeout(async () => {
        isDue = false;
        const tips = this.names.map((_, tool) => this.#now().tips_mm[tool]);
        const sides = [..."xyz"].map((name, side) => [name, [tips.map((tip) => tip?.[side] ?? null)]]);
        (await plotly()).restyle(chart, Object.fromEntries(sides), paths.length);
      }, REDRAW_3D_MS);
    };
    new IntersectionObserver((entries) => {
      isInSight = entries[entries.length - 1].isIntersecting;
      moveDots();
    }).observe(chart);
    this.player.onFrame(moveDots);
  }

  #now() {
    return this.points[nearest(this.times, this.player.times[this.player.frame])];
  }

  /** @param {(tool: number) => object} particulars */
  #traces(particulars) {
    return this.names.map((name, tool) => ({
      name: plainText(name),
      mode: "lines",
      line: { color: colourOf(tool), width: 1.6 },
      customdata: this.times,
      ...particulars(tool),
    }));
  }

  /**
   * Null where the tool was not seen, which breaks the line.
   * @param {"tips_px" | "tips_mm"} kind
   * @param {number} tool
   * @param {number} side
   */
  #values(kind, tool, side) {
    return this.points.map((point) => point[kind][tool]?.[side] ?? null);
  }

  /**
   * @param {any} chart
   * @param {() => void} movePlayhead
   */
  #follow(chart, movePlayhead) {
    this.#seekOnClick(chart);
    chart.on("plotly_afterplot", movePlayhead);
    this.player.onFrame(movePlayhead);
  }

  /** @param {any} chart */
  #seekOnClick(chart) {
    chart.on("plotly_click", (/** @type {any} */ click) => {
      const seconds = click.points[0].customdata;
      if (seconds !== undefined) this.player.seekToTime(seconds);
    });
  }
}

/**
 * An element over the chart, which moves every frame at no cost to plotly.
 * @param {HTMLElement} chart
 * @param {string} kind
 */
function playhead(chart, kind, colour = "") {
  const element = chart.appendChild(document.createElement("div"));
  element.className = `playhead ${kind}`;
  element.style.color = colour;
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {{l: number, t: number, w: number, h: number}} area
 * @param {number} x
 * @param {number} y
 */
function place(element, area, x, y) {
  element.hidden = !(x >= 0 && x <= area.w && y >= 0 && y <= area.h);
  element.style.translate = `${area.l + x}px ${area.t + y}px`;
}
