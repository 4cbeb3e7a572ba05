"""Prompting SAM along a bar, and judging what comes back."""

import cv2
import numpy as np
from scipy.ndimage import map_coordinates
from scipy.special import expit

from surgvision.arrays import Array
from surgvision.geometry.bars import is_seen, outside_px, pixel_grid
from surgvision.labelling.lesson import Lesson
from surgvision.labelling.sam import Embedding, Sam

_PROMPTS = 5
_LEAST_FIT, _LEAST_TRUST = 0.5, 0.6
_RIM_LOGITS = 1.0  # a shaft's rim mirrors the tissue beside it, so SAM is in two minds there


def outline(sam: Sam, embedding: Embedding, bars: Array, toolness: Array) -> Lesson:
    outside = outside_px(bars, pixel_grid((toolness.shape[1], toolness.shape[0]))).reshape(
        -1, *toolness.shape
    )
    logits, doubtful = {}, toolness > 0.6
    for tool in np.flatnonzero(is_seen(bars)).tolist():
        near = outside[tool] < bars[tool, :, 2].mean() + 3
        own = toolness * (near & (outside.argmin(axis=0) == tool))
        expected = ((outside[tool] < 0) + own) / 2
        if (found := _best_outline(sam, embedding, _prompts(bars[tool], own), expected)) is None:
            doubtful |= near | (toolness > 0.2)  # it may be somewhere else
        else:
            logits[tool] = found
    if is_seen(bars).any() and not logits:
        doubtful[:] = True
    tools = _share_out(logits, outside)
    for probability in tools.values():
        doubtful &= cv2.dilate(probability, np.ones((25, 25), np.uint8)) < 128
    return Lesson(tools, 255 * (~doubtful).view(np.uint8), bars, (255 * toolness).astype(np.uint8))


def _prompts(bar: Array, toolness: Array) -> Array:
    """The likeliest point of each stretch of the centre line, from the tip backwards."""
    line = np.linspace(bar[0, :2], bar[1, :2], 8 * _PROMPTS + 4)[2:-2].reshape(_PROMPTS, 8, 2)
    likelihood = map_coordinates(toolness, [line[..., 1], line[..., 0]], order=1)
    best = np.arange(_PROMPTS), (likelihood - 0.03 * np.abs(np.arange(8) - 3.5)).argmax(axis=1)
    return np.asarray(line[best][likelihood[best] > 0.5 * likelihood.max()])


def _best_outline(sam: Sam, embedding: Embedding, points: Array, expected: Array) -> Array | None:
    if not len(points):
        return None
    size = expected.shape[::-1]
    best_score, best = 0.0, None
    # The point by the tip is the likeliest to miss, and one miss pulls in tissue.
    for prompt in [points, points[1:]][: 1 + (len(points) > 2)]:
        for logits, trust in zip(*sam.outline(embedding, (prompt + 0.5) / size), strict=True):
            logits = tidied(logits, expected)
            fit = 2 * expected[logits > 0].sum() / (expected.sum() + (logits > 0).sum() + 1)
            crispness = (logits > 1).sum() / ((logits > -1).sum() + 1)
            score = fit + 0.3 * trust + 0.5 * crispness
            if fit >= _LEAST_FIT and min(trust, crispness) >= _LEAST_TRUST and score > best_score:
                best_score, best = score, logits
    return best


def tidied(logits: Array, expected: Array) -> Array:
    """One of SAM's maps at the size of `expected`, which is above 0 where the tool should be."""
    smooth = cv2.GaussianBlur(cv2.resize(logits, expected.shape[::-1]), (0, 0), 1)
    return _without_specks(smooth + _RIM_LOGITS, expected)


def _without_specks(logits: Array, expected: Array) -> Array:
    """Drops islands that are tiny or off the bar, and fills the holes that highlights leave."""
    outlines = cv2.findContours(
        (logits > 0).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )[0]
    solid = np.zeros(logits.shape, np.uint8)
    largest = max(map(cv2.contourArea, outlines), default=0)
    for each in outlines:
        x, y = each[:, 0].T.astype(int)
        area, support = cv2.contourArea(each), expected[y, x].mean()
        if area == largest or (area > largest / 50 and support > 0.3):
            cv2.drawContours(solid, [each], 0, 1, cv2.FILLED)
    kernel = np.ones((5, 5), np.uint8)
    logits = np.where(cv2.erode(solid, kernel), logits.clip(min=1.5), logits)
    return np.where(cv2.dilate(solid, kernel), logits, np.minimum(-np.abs(logits), -0.5))


def soften(logits: Array) -> Array:
    return np.asarray(255 * expit(2 * logits), np.uint8)


def _share_out(logits: dict[int, Array], outside: Array) -> dict[int, Array]:
    """Where SAM gave a pixel to two tools, the nearer bar has it."""
    if not logits:
        return {}
    claims = np.stack(
        [np.where(found > 0, outside[tool], np.inf) for tool, found in logits.items()]
    )
    lost = np.isfinite(claims) & (claims > claims.min(axis=0))
    return {
        tool: soften(found) * ~is_lost
        for (tool, found), is_lost in zip(logits.items(), lost, strict=True)
    }
