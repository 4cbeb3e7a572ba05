import { Chunks } from "./chunks.js";
import { colourToolMarks } from "./colours.js";
import { embedded, fetchOk, need } from "./dom.js";
import { Overlay } from "./overlay.js";
import { Player } from "./player.js";
import { nearest } from "./sorted.js";

const TRAIL_S = 1.5;

/**
 * @type {{video: string, times: string, overlays: string | null, chunkFrames: number,
 *         size: number[], tools: string[]}}
 */
export const settings = embedded("viewer");

/** Starts the page's player, with its overlays. */
export async function openViewer() {
  colourToolMarks();
  const root = need(".player", HTMLElement);
  need(".screen", HTMLElement, root).style.aspectRatio = settings.size.join(" / ");
  const times = new Float64Array(await (await fetchOk(settings.times)).arrayBuffer());
  const player = new Player(root, settings.video, times);
  if (settings.overlays) drawOverlays(player, settings.overlays);
  return player;
}

/**
 * @param {Player} player
 * @param {string} folder
 */
function drawOverlays(player, folder) {
  const overlay = new Overlay(need(".overlay", HTMLCanvasElement), settings.size, settings.tools);
  const chunks = new Chunks(folder, settings.chunkFrames, player.times.length, draw);
  const layers = need(".layers", HTMLElement);

  function draw() {
    const { frame, times } = player;
    const history = [];
    for (let earlier = frame - 1; earlier >= nearest(times, times[frame] - TRAIL_S); earlier--) {
      const shapes = chunks.at(earlier);
      if (shapes) history.push(shapes);
    }
    const ticked = [...layers.querySelectorAll("input")].filter((box) => box.checked);
    overlay.draw(chunks.at(frame) ?? [], history, new Set(ticked.map((box) => box.name)));
  }

  layers.addEventListener("change", draw);
  player.onFrame((frame) => {
    chunks.centreOn(frame);
    draw();
  });
}
