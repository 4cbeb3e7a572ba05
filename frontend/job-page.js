import { colourOf } from "./colours.js";
import { embedded, need } from "./dom.js";
import { axis, plot } from "./plots.js";

function drawCurves() {
  /** @type {{step: number, loss: number, agreement: number}[]} */
  const points = embedded("curve");
  const card = need("#curves", HTMLElement);
  card.hidden = points.length === 0;
  if (card.hidden) return;
  const x = points.map((point) => point.step);
  const traces = [
    { x, y: points.map((point) => point.loss), name: "Loss", line: { color: colourOf(3) } },
    { x, y: points.map((point) => point.agreement), name: "Agreement (Dice)", line: { color: colourOf(0) } },
  ];
  plot(need(".chart", HTMLElement, card), traces, {
    xaxis: axis("Step"),
    yaxis: axis("", { rangemode: "tozero" }),
    showlegend: true,
    legend: { orientation: "h", y: 1.12 },
  });
}

drawCurves();
document.addEventListener("htmx:afterSettle", drawCurves);
