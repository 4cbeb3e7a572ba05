import { fetchOk } from "./dom.js";

/** @typedef {{tool: number, tip: number[], base: number[], outlines: number[][]}} Shape */

const REACH = 2;

/** The shapes of the frames around the playhead. Those further away are forgotten. */
export class Chunks {
  /** @type {Map<number, Record<number, Shape[]>>} */
  #held = new Map();

  /**
   * @param {string} folder
   * @param {number} size frames in a chunk
   * @param {number} frameCount
   * @param {() => void} onArrival
   */
  constructor(folder, size, frameCount, onArrival) {
    this.folder = folder;
    this.size = size;
    this.last = Math.floor((frameCount - 1) / size);
    this.onArrival = onArrival;
  }

  /** @param {number} frame */
  centreOn(frame) {
    const centre = Math.floor(frame / this.size);
    for (const number of this.#held.keys()) {
      if (Math.abs(number - centre) > REACH) this.#held.delete(number);
    }
    for (const number of [centre, centre + 1, centre - 1]) {
      if (number >= 0 && number <= this.last && !this.#held.has(number)) this.#load(number);
    }
  }

  /**
   * Undefined for a frame that was skipped, or has not arrived.
   * @param {number} frame
   * @returns {Shape[] | undefined}
   */
  at(frame) {
    return this.#held.get(Math.floor(frame / this.size))?.[frame];
  }

  /** @param {number} number */
  async #load(number) {
    this.#held.set(number, {});
    try {
      this.#held.set(number, await (await fetchOk(`${this.folder}${number}.json`)).json());
      this.onArrival();
    } catch {
      setTimeout(() => this.#held.delete(number), 2000); // so that it is asked for again
    }
  }
}
