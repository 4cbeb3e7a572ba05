/** plotly, loaded only where there is something to plot, in the page's own look. */

const style = getComputedStyle(document.documentElement);
const [TEXT, LINE, CARD] = ["--muted", "--line", "--raised"].map((name) => style.getPropertyValue(name));

/** @type {Promise<any> | undefined} */
let loading;

export function plotly() {
  return (loading ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = new URL("plotly/plotly.min.js", import.meta.url).href;
    script.onload = () => resolve(Reflect.get(window, "Plotly"));
    script.onerror = reject;
    document.head.append(script);
  }));
}

/**
 * @param {HTMLElement} element
 * @param {object[]} traces
 * @param {object} layout
 */
export async function plot(element, traces, layout) {
  const look = {
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { color: TEXT, family: style.fontFamily },
    margin: { l: 56, r: 12, t: 8, b: 42 },
    modebar: { bgcolor: CARD, color: TEXT },
    showlegend: false,
    uirevision: "kept",
  };
  const config = { responsive: true, modeBarButtons: [["resetViews", "toImage"]], displaylogo: false, showTips: false };
  await (await plotly()).react(element, traces, { ...look, ...layout }, config);
}

/**
 * @param {string} text
 * @param {object} [more]
 */
export function axis(text, more) {
  return { title: { text }, gridcolor: LINE, zeroline: false, ...more };
}

/**
 * plotly reads tags in a name.
 * @param {string} text
 */
export function plainText(text) {
  return text.replace(/[&<>%]/g, (char) => `&#${char.charCodeAt(0)};`);
}
