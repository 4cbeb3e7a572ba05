/**
 * The element that the page's template promises.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function need(selector, kind, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`The page has no ${selector}`);
  return element;
}

/**
 * What a template's json_script holds.
 * @param {string} id
 */
export function embedded(id) {
  return JSON.parse(need(`#${id}`, HTMLScriptElement).text);
}

/** @param {string} url */
export async function fetchOk(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}
