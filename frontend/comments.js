/** Ties comments to the page's player, through the player's own controls. */

const player = document.querySelector(".player:has(.scrubber)");
document.body.classList.toggle("can-pin", Boolean(player));

/** @param {string} frame */
function seek(frame) {
  const scrubber = player?.querySelector(".scrubber");
  if (!(scrubber instanceof HTMLInputElement)) return;
  scrubber.value = frame;
  scrubber.dispatchEvent(new Event("input"));
}

const wanted = new URLSearchParams(location.search).get("at");
if (player && wanted) {
  const onFirstPicture = new MutationObserver(() => {
    onFirstPicture.disconnect();
    seek(wanted);
  });
  if (player.hasAttribute("data-frame")) seek(wanted);
  else onFirstPicture.observe(player, { attributeFilter: ["data-frame"] });
}

document.addEventListener("click", (event) => {
  const control = /** @type {Element} */ (event.target).closest("[data-at], [data-pin]");
  if (control instanceof HTMLAnchorElement && player) {
    event.preventDefault();
    seek(control.dataset.at ?? "0");
    player.scrollIntoView({ block: "nearest" });
  } else if (control instanceof HTMLButtonElement && control.form) {
    const fields = /** @type {HTMLInputElement[]} */ (["frame", "until_frame"].map((name) => control.form?.elements.namedItem(name)));
    const field = fields[control.dataset.pin === "frame" ? 0 : 1];
    field.value = field.value ? "" : (player?.getAttribute("data-frame") ?? "");
    control.ariaPressed = String(Boolean(field.value));
    const [output] = control.form.getElementsByTagName("output");
    output.value = fields[0].value && `Frame ${fields.map(({ value }) => value).filter(Boolean).join(" to ")}`;
  }
});
