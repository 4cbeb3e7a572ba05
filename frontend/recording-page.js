import { need } from "./dom.js";
import { openViewer } from "./viewer.js";

const player = await openViewer();

for (const lane of document.querySelectorAll("svg")) {
  const playhead = need("line", SVGLineElement, lane);
  player.onFrame((frame) => playhead.setAttribute("transform", `translate(${player.times[frame]})`));
  lane.addEventListener("click", (event) => {
    const { left, width } = lane.getBoundingClientRect();
    player.seekToTime((lane.viewBox.baseVal.width * (event.clientX - left)) / width);
  });
}
