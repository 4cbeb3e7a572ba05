import { fetchOk, need } from "./dom.js";
import { Trajectories } from "./trajectories.js";
import { openViewer, settings } from "./viewer.js";

const [player, series] = await Promise.all([openViewer(), fetchOk("series.json")]);
for (const field of document.querySelectorAll("#show-stages [name=frame]")) {
  player.onFrame((frame) => field.setAttribute("value", String(frame)));
}
for (const button of document.querySelectorAll("[data-seek]")) {
  button.addEventListener("click", () => {
    player.seekToTime(Number(button.getAttribute("data-seek")));
    player.root.scrollIntoView({ behavior: "smooth", block: "nearest" });
  });
}
const trajectories = new Trajectories(player, await series.json(), settings.tools);
await trajectories.overTime(need("#over-time", HTMLElement));
await trajectories.inPicture(need("#in-picture", HTMLElement), settings.size);
const inSpace = document.querySelector("#in-space");
if (inSpace) await trajectories.inSpace(inSpace);
