import { need } from "./dom.js";
import { openViewer } from "./viewer.js";

const nudge = document.querySelector("#nudge");
const player = await openViewer(() => (nudge instanceof HTMLInputElement ? nudge.valueAsNumber : 0));

if (nudge instanceof HTMLInputElement && nudge.form) {
  const form = nudge.form;
  nudge.addEventListener("input", () => {
    const offset = (Number(form.dataset.offset) + nudge.valueAsNumber).toFixed(3);
    need("[name=clock_offset_s]", HTMLInputElement, form).value = offset;
    need("output", HTMLOutputElement, form).value = `${offset} s`;
    need("button", HTMLButtonElement, form).disabled = false;
    player.repaint();
  });
}

for (const lane of document.querySelectorAll("svg.lane")) {
  if (!(lane instanceof SVGSVGElement)) continue;
  const playhead = need("line", SVGLineElement, lane);
  player.onFrame((frame) => playhead.setAttribute("transform", `translate(${player.times[frame]})`));
  lane.addEventListener("click", (event) => {
    const { left, width } = lane.getBoundingClientRect();
    player.seekToTime((lane.viewBox.baseVal.width * (event.clientX - left)) / width);
  });
}
