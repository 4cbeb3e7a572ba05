"""Training crops that show a few tools against far more scenes than were recorded."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from surgvision.arrays import Array, Image
from surgvision.formats.frames import resize

CROP = 256
_FEW_SCENES, _MANY_SCENES = 20, 100
_ANOTHER_SCENE = 30.0  # root mean square, in grey levels: more than tools that move


@dataclass(frozen=True)
class Sample:
    image: Image
    target: Array  # (height, width) uint8: 255 on a tool, 0 off it, between on its edge
    known: Array | None = None  # 0 where the target should not be learnt from


def strength_for(samples: Sequence[Sample]) -> float:
    """The fewer scenes were recorded, the more must be invented. With many, that distracts."""
    looks = np.stack([resize(each.image, (16, 12)).ravel() for each in samples]).astype(np.float32)
    scenes = 0
    while len(looks) and scenes < _MANY_SCENES:
        looks = looks[np.sqrt(((looks - looks[0]) ** 2).mean(axis=1)) > _ANOTHER_SCENE]
        scenes += 1
    return float(np.interp(scenes, (_FEW_SCENES, _MANY_SCENES), (1.0, 0.55)))


def draw_crop(samples: Sequence[Sample], strength: float, rng: Generator) -> Sample:
    """`strength` is near 0 to fit one recording, and 1 to carry over to unseen ones."""

    def happens(probability: float) -> bool:
        return rng.random() < probability * strength

    image, target, known = _warp(samples, strength, rng)
    if happens(0.7):
        image = _blend(_vary_tissue(image, rng), image, target)
    if happens(0.5):  # pale tissue in the shape of a tool
        decoy, decoy_target, _ = _warp(samples, 1.0, rng, cv2.BORDER_REFLECT_101)
        any_tool = np.maximum(target, cv2.dilate(decoy_target, np.ones((9, 9), np.uint8)))
        image = _blend(image, _drain(decoy, rng), cv2.subtract(_strip(rng), any_tool))
    if happens(0.4):
        donor, donor_target, _ = _warp(samples, 1.0, rng, cv2.BORDER_REPLICATE)
        image = _blend(image, _recolour(donor, 0.5, rng), donor_target)
        target, known = np.maximum(target, donor_target), np.maximum(known, donor_target)
    if happens(0.2):  # smoke
        haze = np.full_like(image, rng.integers(120, 230))
        image = _blend(image, haze, (_clouds(3, rng) * rng.uniform(40, 160)).astype(np.uint8))
    image = _recolour(image, 0.6 * strength, rng)
    if happens(0.45):  # the light falls off, and a dark shaft must still be told from dark tissue
        image = _blend(image, np.zeros_like(image), _shadow(rng))
    if happens(0.25):
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 1.8))
    if happens(0.2):
        view = _field_of_view(rng)
        image = _blend(np.full_like(image, rng.integers(0, 18)), image, view)
        target = np.minimum(target, view)
    return Sample(image, target, known)


def _warp(
    samples: Sequence[Sample], strength: float, rng: Generator, border: int = cv2.BORDER_CONSTANT
) -> tuple[Array, Array, Array]:
    sample = samples[int(rng.integers(len(samples)))]
    height, width = sample.target.shape
    centre = rng.uniform(0.3, 0.7, 2) * (width, height)
    is_wild = rng.random() < 0.8 * strength
    turn_deg = rng.uniform(-1, 1) * (180 if is_wild else 10)
    zoom = np.exp(rng.uniform(-0.45, 0.35) * (1 if is_wild else 0.3))
    matrix = np.array(cv2.getRotationMatrix2D(tuple(centre), turn_deg, zoom), float)
    matrix[:, 2] += CROP / 2 - centre
    if is_wild and rng.random() < 0.5:
        matrix[0] = [0, 0, CROP - 1] - matrix[0]

    def warp(layer: Array) -> Array:
        return cv2.warpAffine(layer, matrix, (CROP, CROP), borderMode=border)

    known = np.full((CROP, CROP), 255, np.uint8) if sample.known is None else ~warp(~sample.known)
    return warp(sample.image), warp(sample.target), known


def _vary_tissue(image: Image, rng: Generator) -> Image:
    """Another colour overall, and patches that are pale or dark without being tools."""
    image = _mottle(_recolour(image, 1.0, rng), rng)
    if rng.random() < 0.5:
        patches = (_clouds(rng.integers(3, 10), rng) - rng.uniform(0.55, 0.75)) * rng.uniform(3, 25)
        image = _blend(image, _drain(image, rng), (patches.clip(0, 1) * 255).astype(np.uint8))
    return image


def _drain(image: Image, rng: Generator) -> Image:
    """Tissue in the colours of steel, as fascia and gauze are."""
    gain = rng.uniform(90, 190) / (image[::8, ::8].mean() + 10)
    return _mottle(_recolour(image, 0.7, rng, rng.uniform(0, 0.5), gain), rng)


def _mottle(image: Image, rng: Generator) -> Image:
    """Grain and blotches of some size, since fine detail is not what makes a tool either."""
    cells, depth = int(rng.choice([12, 24, 48, 96])), rng.uniform(0, 0.2)
    noise = rng.normal(1, depth, (cells, cells, 1)) + rng.normal(0, depth / 3, (cells, cells, 3))
    gains = cv2.resize(noise.astype(np.float32), (CROP, CROP), interpolation=cv2.INTER_CUBIC)
    return cv2.multiply(image, gains, dtype=cv2.CV_8U)


def _strip(rng: Generator) -> Array:
    """The opacity of a band as long and wide as a tool, but ragged."""
    start, turn = rng.uniform(0, CROP, 2), rng.uniform(0, 2 * np.pi)
    end = start + rng.uniform(0.4, 1.3) * CROP * np.array([np.cos(turn), np.sin(turn)])
    band = np.zeros((CROP, CROP), np.float32)
    cv2.line(
        band, start.astype(int).tolist(), end.astype(int).tolist(), 1, int(rng.integers(18, 60))
    )
    ragged = cv2.blur(band, (25, 25)) * (0.2 + 0.9 * _clouds(7, rng) + 0.5 * _clouds(24, rng))
    return np.asarray(255 * ((ragged - 0.5) * rng.uniform(4, 15)).clip(0, 1), np.uint8)


def _recolour(
    image: Image, amount: float, rng: Generator, saturation: float = 1.0, gain: float = 1.0
) -> Image:
    grey = np.full((3, 3), 1 / 3)
    hue = cv2.Rodrigues(np.full(3, rng.normal(0, 0.12 * amount)))[0]
    saturation *= np.exp(rng.normal(0, 0.3 * amount))
    gains = gain * np.exp(rng.normal(0, 0.3 * amount) + rng.normal(0, 0.09 * amount, (3, 1)))
    mixed = cv2.transform(image, gains * (grey + saturation * (hue - grey)))
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.25 * amount))
    return cv2.LUT(mixed, curve.astype(np.uint8))


def _clouds(cells: int | np.integer, rng: Generator) -> Array:
    noise = rng.random((cells, cells), np.float32)
    return cv2.resize(noise, (CROP, CROP), interpolation=cv2.INTER_CUBIC).clip(0, 1)


def _shadow(rng: Generator) -> Array:
    lit = rng.uniform(0, CROP, 2)
    distances = np.hypot(*(np.indices((CROP, CROP), np.float32) - lit[:, None, None]))
    return np.asarray(rng.uniform(120, 215) * (distances / distances.max()) ** 1.5, np.uint8)


def _field_of_view(rng: Generator) -> Array:
    view = np.zeros((CROP, CROP), np.uint8)
    x, y = rng.integers(CROP // 4, 3 * CROP // 4, 2).tolist()
    cv2.circle(view, (x, y), int(rng.integers(CROP // 2, CROP)), 255, cv2.FILLED)
    return cv2.blur(view, (3, 3))


def _blend(under: Image, over: Image, opacity: Array) -> Image:
    weight = opacity.astype(np.float32) / 255
    return cv2.blendLinear(under, over, 1 - weight, weight)
