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

/**
 * Starts the page's player, with its overlays.
 * @param {() => number} [leadS] how far ahead of the picture the overlays are drawn
 */
export async function openViewer(leadS = () => 0) {
  colourToolMarks();
  const root = need(".player", HTMLElement);
  need(".screen", HTMLElement, root).style.aspectRatio = settings.size.join(" / ");
  const times = new Float64Array(await (await fetchOk(settings.times)).arrayBuffer());
  const player = new Player(root, settings.video, times);
  if (settings.overlays) drawOverlays(player, settings.overlays, leadS);
  return player;
}

/**
 * @param {Player} player
 * @param {string} folder
 * @param {() => number} leadS
 */
function drawOverlays(player, folder, leadS) {
  const overlay = new Overlay(need(".overlay", HTMLCanvasElement), settings.size, settings.tools);
  const chunks = new Chunks(folder, settings.chunkFrames, player.times.length, draw);
  const layers = need(".layers", HTMLElement);

  function draw() {
    const { times } = player;
    const moment = times[player.frame] + leadS();
    const frame = nearest(times, moment);
    chunks.centreOn(frame);
    const history = [];
    for (let earlier = frame - 1; earlier >= nearest(times, times[frame] - TRAIL_S); earlier--) {
      const shapes = chunks.at(earlier);
      if (shapes) history.push(shapes);
    }
    const ticked = [...layers.querySelectorAll("input")].filter((box) => box.checked);
    overlay.draw(shapesAt(chunks, times, moment), history, new Set(ticked.map((box) => box.name)));
  }

  layers.addEventListener("change", draw);
  player.onFrame(draw);
}

/**
 * Between two frames, each shape lies between its two places. Outside the video there are none.
 * @param {Chunks} chunks
 * @param {Float64Array} times
 * @param {number} moment
 */
function shapesAt(chunks, times, moment) {
  const frame = nearest(times, moment);
  const other = frame + Math.sign(moment - times[frame]);
  if (other === frame) return chunks.at(frame) ?? [];
  const share = (moment - times[frame]) / (times[other] - times[frame]);
  /** @type {(from: number[], to: number[]) => number[]} */
  const between = (from, to) => from.map((value, at) => value + share * (to[at] - value));
  return (chunks.at(frame) ?? []).flatMap((shape) => {
    const next = chunks.at(other)?.find(({ tool }) => tool === shape.tool);
    if (!next) return [];
    const outlines = shape.outlines.map((points, at) => between(points, next.outlines[at]));
    return { ...shape, tip: between(shape.tip, next.tip), base: between(shape.base, next.base), outlines };
  });
}
