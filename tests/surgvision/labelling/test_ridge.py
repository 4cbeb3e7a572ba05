import numpy as np
import pytest

from surgvision.geometry.bars import outside_px
from surgvision.labelling.ridge import find_ridge, is_thin
from surgvision.synthetic.painting import NEEDLE, paint_frame, paint_tissue

SIZE = (384, 320)


@pytest.mark.parametrize("seed", range(4))
def test_a_thin_needle_is_found_beside_its_log_up_to_where_it_goes_in(seed):
    rng = np.random.default_rng(seed)
    tissue, true = paint_tissue(SIZE, rng), np.array([[180, 150, 3], [0, 90, 4.0]])
    logged = np.array([[260, 176 + rng.uniform(-8, 8), 3], [0, 90 + rng.uniform(-30, 30), 4]])
    with_it, without = (
        paint_frame(tissue, SIZE, np.zeros(2), bars, rng, [NEEDLE])[0]
        for bars in (true[None], true[:0])
    )
    assert is_thin(logged, with_it)
    found = find_ridge(logged, with_it)
    assert found[0, :2] == pytest.approx(true[0, :2], abs=5)
    assert (outside_px(true, found[1:, :2]) < 0).all()
    assert find_ridge(logged, without) is None
