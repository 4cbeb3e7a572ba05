/** Files and folders, chosen in a dialog or dropped on a form. */

/** @typedef {import("./uploader.js").Entry} Entry */

const CLUTTER = /(^|\/)(\.|Thumbs\.db$|desktop\.ini$)/;

/**
 * A lone folder's own name is left out of the paths, unless the form has `data-keeps-folders`.
 * @param {HTMLFormElement} form
 * @param {(entries: Entry[], suggestedName: string) => void} listener
 */
export function onPick(form, listener) {
  /** @param {Entry[]} picked */
  function take(picked) {
    const entries = picked.filter(({ path }) => !CLUTTER.test(path));
    if (!entries.length) return;
    const largest = entries.reduce((a, b) => (b.file.size > a.file.size ? b : a));
    const [top] = largest.path.split("/");
    const isWrapped = !("keepsFolders" in form.dataset) && entries.every(({ path }) => path.startsWith(`${top}/`));
    listener(
      entries.map(({ file, path }) => ({ file, path: isWrapped ? path.slice(top.length + 1) : path })),
      top === largest.path ? top.replace(/\.[^.]*$/, "") : top,
    );
  }

  /** @param {EventTarget | null} target */
  function takeFrom(target) {
    if (!(target instanceof HTMLInputElement) || !target.files?.length) return;
    const files = [...target.files];
    if (target.dataset.path) listener([{ file: files[0], path: target.dataset.path }], "");
    else take(files.map((file) => ({ file, path: file.webkitRelativePath || file.name })));
    target.value = "";
  }

  form.addEventListener("change", ({ target }) => takeFrom(target));
  form.querySelectorAll("input").forEach(takeFrom); // chosen before this script had loaded
  form.addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("dropping");
  });
  form.addEventListener("dragleave", () => form.classList.remove("dropping"));
  form.addEventListener("drop", async (event) => {
    event.preventDefault();
    form.classList.remove("dropping");
    const dropped = [...(event.dataTransfer?.items ?? [])].map((item) => item.webkitGetAsEntry());
    take((await Promise.all(dropped.map(walk))).flat());
  });
}

/**
 * @param {FileSystemEntry | null} entry
 * @returns {Promise<Entry[]>}
 */
async function walk(entry) {
  if (!entry) return [];
  if (entry.isFile) {
    const file = await new Promise((done, fail) => /** @type {FileSystemFileEntry} */ (entry).file(done, fail));
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  // A reader gives a hundred entries at a time, and then none.
  for (let batch; (batch = await new Promise((done, fail) => reader.readEntries(done, fail))).length; ) {
    found.push(...(await Promise.all(batch.map(walk))));
  }
  return found.flat();
}
