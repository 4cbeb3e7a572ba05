import { fetchOk, need } from "./dom.js";
import { Trajectories } from "./trajectories.js";
import { openViewer, settings } from "./viewer.js";

const [player, series] = await Promise.all([openViewer(), fetchOk("series.json")]);
const trajectories = new Trajectories(player, await series.json(), settings.tools);
await trajectories.overTime(need("#over-time", HTMLElement));
await trajectories.inPicture(need("#in-picture", HTMLElement), settings.size);
const inSpace = document.querySelector("#in-space");
if (inSpace) await trajectories.inSpace(inSpace);
