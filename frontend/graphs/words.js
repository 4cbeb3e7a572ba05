/** The page's vocabulary, as it is said and coloured. */

import { embedded } from "../dom.js";

/**
 * @type {{words: {tools: string[], tissues: string[], interactions: string[], tissues_have_boxes: boolean},
 *         spoken: [string, string][], editing: {edits: string, outlines: string, picks: number[]} | null,
 *         result?: string}}
 */
export const graph = embedded("graph");
export const IDLE = graph.words.interactions[0];

const SPOKEN = new Map(graph.spoken);
// Light enough for dark text. The first seven are Okabe and Ito's, and every bar is also labelled.
const COLOURS = ["#56b4e9", "#e69f00", "#1fc99a", "#f0e442", "#e39ac2", "#ff7a33", "#8ea6ff", "#bbcc33", "#99ddff", "#eedd88", "#ffaabb", "#c9a7ff"];
export const GREY = "#8794a3";

/** @param {string} name */
export function spoken(name) {
  return SPOKEN.get(name) ?? name.replaceAll("_", " ");
}

/** @param {string | undefined} interaction */
export function colourOfAct(interaction) {
  const index = graph.words.interactions.indexOf(interaction ?? IDLE);
  return index > 0 ? COLOURS[(index - 1) % COLOURS.length] : GREY;
}

/** @param {{name: string, number: number}} lane */
export function laneName({ name, number }) {
  return number > 1 ? `${spoken(name)} ${number}` : spoken(name);
}

/** @param {import("./reading.js").Thing} tool */
export function doing({ status, acts }) {
  if (status === "uncertain") return "uncertain";
  return acts.length ? acts.map(spoken).join(" + ") : "unknown";
}

/** @param {import("./reading.js").Thing} tool */
export function isBusy({ status, acts }) {
  return status !== "uncertain" && acts.some((act) => act !== IDLE);
}

/** @param {number} seconds */
export function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}
