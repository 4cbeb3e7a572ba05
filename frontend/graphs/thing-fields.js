/** The editor's fields for one tool or tissue. */

import { need } from "../dom.js";
import { graph, IDLE, laneName, spoken } from "./words.js";

/** @typedef {import("./reading.js").Thing} Thing */

const { tools, tissues, interactions, tissues_have_boxes: tissuesHaveBoxes } = graph.words;

/**
 * @param {Thing} thing
 * @param {Thing[]} all
 * @param {(change: Partial<Thing>) => void} onChange
 */
export function thingFields(thing, all, onChange) {
  const root = need("div", HTMLElement, document.importNode(need("#thing-fields", HTMLTemplateElement).content, true));
  const [name, target] = ["name", "target"].map((each) => need(`[name=${each}]`, HTMLSelectElement, root));
  const names = [...tools, ...(tissuesHaveBoxes ? tissues : [])];
  name.append(...names.map((each) => new Option(spoken(each), each, false, each === thing.name)));
  name.onchange = () => {
    const isTool = name.selectedIndex < tools.length;
    const number = freeNumber(name.value, all.filter((each) => each !== thing));
    onChange({ name: name.value, number, kind: isTool ? "tool" : "tissue", ...(isTool ? {} : { acts: [] }) });
  };

  const targets = tissuesHaveBoxes ? [...new Set(all.filter(({ kind }) => kind === "tissue").map((each) => each.name))] : tissues;
  const real = targets.filter((each) => each !== "null_target");
  target.append(...targets.map((each) => new Option(spoken(each), each, false, each === thing.target)));
  target.onchange = () => onChange({ target: target.value || null });
  need(".target", HTMLElement, root).hidden = thing.kind !== "tool";

  const boxes = interactions.map((act) => {
    const [label, box] = [document.createElement("label"), document.createElement("input")];
    Object.assign(box, { type: "checkbox", name: `act-${act}`, checked: thing.acts.includes(act) });
    box.onchange = () => {
      const kept = act === IDLE ? [] : thing.acts.filter((each) => each !== act && each !== IDLE);
      onChange({ acts: box.checked ? [...kept, act] : kept, target: thing.target ?? (real.length === 1 ? real[0] : null) });
    };
    label.append(box, ` ${spoken(act)}`);
    return label;
  });
  const acts = need("fieldset", HTMLFieldSetElement, root);
  acts.append(...boxes);
  acts.hidden = thing.kind !== "tool";
  acts.ariaLabel = `What ${laneName(thing)} does`;
  return root;
}

/**
 * @param {string} name
 * @param {Thing[]} things
 */
export function freeNumber(name, things) {
  let number = 1;
  while (things.some((each) => each.name === name && each.number === number)) number++;
  return number;
}
