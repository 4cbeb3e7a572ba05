// Okabe and Ito's colour-blind-safe set, in the order that stands out best on tissue.
const COLOURS = ["#56b4e9", "#f0e442", "#1fc99a", "#e69f00", "#e39ac2", "#ffffff", "#4f8cff", "#ff7a33"];

/** @param {number} tool */
export function colourOf(tool) {
  return COLOURS[tool % COLOURS.length];
}

export function colourToolMarks() {
  for (const mark of document.querySelectorAll("[data-tool]")) {
    if (mark instanceof HTMLElement || mark instanceof SVGElement) {
      mark.style.color = colourOf(Number(mark.dataset.tool));
    }
  }
}
