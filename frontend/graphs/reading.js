import { nearest } from "../sorted.js";
import { doing, laneName } from "./words.js";

/**
 * @typedef {{kind: "tool" | "tissue", name: string, number: number, box: number[] | null, acts: string[],
 *            target: string | null, status: "reviewed" | "predicted" | "uncertain" | "unknown",
 *            probability?: number | null}} Thing
 * @typedef {{frame: number, time_s: number, start_s: number, end_s: number, things: Thing[],
 *            author: string | null}} Moment
 * @typedef {{start_s: number, end_s: number, time_s: number, tool: Thing}} Run
 * @typedef {{name: string, number: number, runs: Run[]}} Lane
 */

/** What one source says of the whole video. */
export class Reading {
  /** @param {{end_s: number, moments: Moment[]}} sent */
  constructor({ end_s, moments }) {
    this.endS = end_s;
    this.moments = moments;
    this.starts = moments.map((moment) => moment.start_s);
    this.lanes = lanesOf(moments);
  }

  /**
   * Undefined where nothing is known.
   * @param {number} seconds
   */
  indexAt(seconds) {
    const inside = seconds + 1e-3;
    let index = nearest(this.starts, inside);
    if (this.starts[index] > inside) index--;
    return this.moments[index]?.end_s > inside ? index : undefined;
  }

  /**
   * Between two analysed frames, a box lies between its two places.
   * @param {number} seconds
   * @returns {Thing[]}
   */
  thingsAt(seconds) {
    const index = this.indexAt(seconds);
    if (index === undefined) return [];
    const now = this.moments[index];
    const other = this.moments[index + (seconds < now.time_s ? -1 : 1)];
    if (other?.start_s !== now.end_s && other?.end_s !== now.start_s) return now.things;
    const share = (seconds - now.time_s) / (other.time_s - now.time_s);
    return now.things.map((thing) => {
      const to = other.things.find((each) => isSameLane(each, thing))?.box;
      return to && thing.box ? { ...thing, box: thing.box.map((side, at) => side + share * (to[at] - side)) } : thing;
    });
  }

  /**
   * When each episode of an interaction starts, in order.
   * @param {(tool: Thing) => boolean} holds
   */
  startsOf(holds) {
    const starts = this.lanes.flatMap(({ runs }) =>
      runs.filter((run, at) => {
        const goesOn = runs[at - 1]?.end_s === run.start_s && holds(runs[at - 1].tool);
        return holds(run.tool) && !goesOn;
      }),
    );
    return starts.map((run) => run.time_s).sort((a, b) => a - b);
  }
}

/** @type {(a: {name: string, number: number}, b: {name: string, number: number}) => boolean} */
export const isSameLane = (a, b) => a.name === b.name && a.number === b.number;

/** @param {Moment[]} moments */
function lanesOf(moments) {
  /** @type {Map<string, Lane>} */
  const lanes = new Map();
  for (const { start_s, end_s, time_s, things } of moments) {
    for (const tool of things.filter(({ kind }) => kind === "tool")) {
      const lane = lanes.get(laneName(tool)) ?? { name: tool.name, number: tool.number, runs: [] };
      lanes.set(laneName(tool), lane);
      const last = lane.runs.at(-1);
      const goesOn = last?.end_s === start_s && last.tool.status === tool.status && doing(last.tool) === doing(tool);
      if (goesOn) last.end_s = end_s;
      else lane.runs.push({ start_s, end_s, time_s, tool });
    }
  }
  return [...lanes.values()].sort((a, b) => a.name.localeCompare(b.name) || a.number - b.number);
}
