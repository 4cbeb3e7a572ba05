/** Plots what a column mapping reads, each time that the server answers a change. */

import { colourOf } from "./colours.js";
import { embedded } from "./dom.js";
import { axis, plainText, plot } from "./plots.js";

const DASHES = { x: "solid", y: "dash", z: "dot" };

function plotPositions() {
  const chart = document.querySelector("#result .chart");
  if (!(chart instanceof HTMLElement)) return;
  /** @type {{name: string, time_s: number[], position_mm: (number | null)[][]}[]} */
  const sensors = embedded("series");
  const traces = sensors.flatMap((sensor, number) =>
    Object.entries(DASHES).map(([letter, dash], at) => ({
      name: `${plainText(sensor.name)} ${letter}`,
      x: sensor.time_s,
      y: sensor.position_mm[at],
      mode: "lines",
      line: { color: colourOf(number), dash, width: 1.5 },
    })),
  );
  plot(chart, traces, { xaxis: axis("Time (s)"), yaxis: axis("Position (mm)"), showlegend: true });
}

document.body.addEventListener("htmx:afterSettle", plotPositions);
plotPositions();
