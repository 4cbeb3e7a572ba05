import numpy as np
from playwright.sync_api import expect

from tests.samples import number_shown, write_numbered_video

RECORD_EVERY_FRAME = """() => {
  const [player, picture] = [".player", ".picture"].map((name) => document.querySelector(name));
  window.shown = [];
  new MutationObserver(() => {
    const row = picture.getContext("2d").getImageData(0, 9, picture.width, 1).data;
    shown.push([Number(player.dataset.frame), [...row].filter((_, at) => at % 4 === 0)]);
  }).observe(player, { attributeFilter: ["data-frame"] });
}"""


def test_the_frame_number_is_that_of_the_picture_at_an_uneven_rate(page, tmp_path):
    times_ms = (3000 + np.cumsum([20, 90, 33, 150, 41] * 16)).tolist()
    page.get_by_role("link", name="Upload a recording").click()
    page.get_by_label("Choose a zip or files").set_input_files(
        write_numbered_video(tmp_path / "a.mkv", times_ms)
    )
    page.get_by_role("button", name="Upload").click()
    player = page.locator(".player")
    expect(player).to_have_attribute("data-frame", "0")
    page.evaluate(RECORD_EVERY_FRAME)

    for frame in range(1, 8):
        page.keyboard.press("ArrowRight")
        expect(player).to_have_attribute("data-frame", str(frame))
    for frame in (79, 33, 32):
        page.get_by_label("Frame", exact=True).fill(str(frame))
        expect(player).to_have_attribute("data-frame", str(frame))
    page.keyboard.press("Space")
    expect(player).to_have_attribute("data-frame", "79")

    claimed, rows = zip(*page.evaluate("shown"), strict=True)
    assert len(claimed) > 20
    assert list(claimed) == [number_shown(row) for row in rows]
