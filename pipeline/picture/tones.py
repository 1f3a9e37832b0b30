"""How far each pixel is from the paint behind the icon, and at what distance the icon begins."""

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from pipeline.picture.canvas import FAINTEST
from rota.arrays import Bytes, Flags, Floats

FAINTEST_LEVEL = int(255 * FAINTEST)

_FLAT = 4  # how much a pixel inside one tone may differ from its neighbours
_FAINTEST_TONE = 2  # the percentile of flat paint that counts as the faintest tone
_MOST_SAMPLES = 3000
_MOST_DEGREE = 6
_GUESS_ERROR = 0.3  # of the strongest ink


class SmoothPaint:
    """The colour or the gradient of one part of a picture, continued over the rest of it."""

    def __init__(self, colours: NDArray[np.integer], part: Flags) -> None:
        """Fit the simplest polynomial that matches the (height, width, channels) colours in `part`."""
        y, x = (each[:: 1 + len(each) // _MOST_SAMPLES] for each in np.nonzero(part))
        samples = colours[y, x].astype(np.float64)
        fits = []
        for degree in range(_MOST_DEGREE + 1):
            terms = _terms(part.shape[0], degree)[y, :, None] * _terms(part.shape[1], degree)[x, None, :]
            terms = (terms * np.tri(degree + 1)[::-1]).reshape(len(y), -1)
            weights = np.linalg.lstsq(terms, samples, rcond=1e-4)[0]
            error = np.percentile(np.abs(terms @ weights - samples).max(axis=1), 98)
            fits.append((error, weights.T.reshape(-1, degree + 1, degree + 1)))
            if error < FAINTEST_LEVEL / 3:
                break
        # Noise is left over at every degree, and is no reason for a high one.
        self._weights = next(fit for each, fit in fits if each <= 1.25 * error + 1)

    def difference(self, colours: NDArray[np.integer]) -> Bytes:
        """Give each pixel's largest difference from this paint in a channel. The picture may be any size."""
        rows, columns = (_terms(side, self._weights.shape[1] - 1) for side in colours.shape[:2])
        most = np.zeros(colours.shape[:2], np.uint8)
        for channel, weights in enumerate(self._weights):
            paint = np.clip(rows @ weights @ columns.T + 0.5, 0, 255).astype(np.uint8)
            band = colours[..., channel].astype(np.uint8)
            most = np.maximum(most, np.maximum(band, paint) - np.minimum(band, paint))
        return most

    def ink(self, colours: NDArray[np.integer], within: Flags) -> Bytes:
        """Give the difference within an area, less what may be the error of guessing a gradient there."""
        ink: Bytes = self.difference(colours) * within
        if self._weights.shape[1] > 1:
            ink[ink < _GUESS_ERROR * ink.max()] = 0
        return ink


def edge_level(ink: Bytes) -> float:
    """Give the strength of ink at which the icon's edge lies."""
    around = [ink[1:-1, 1:-1], ink[:-2, 1:-1], ink[2:, 1:-1], ink[1:-1, :-2], ink[1:-1, 2:]]
    lowest = np.minimum.reduce(around)
    tones = lowest[(lowest > FAINTEST_LEVEL) & (np.maximum.reduce(around) - lowest <= _FLAT)]
    # A smoothed edge is half as strong as its paint. With several tones, the faintest must still count.
    is_flat = len(tones) > 0.05 * np.count_nonzero(ink > FAINTEST_LEVEL)
    faintest = np.percentile(tones, _FAINTEST_TONE) if is_flat else ink.max()
    return max(int(faintest) // 2, FAINTEST_LEVEL) + 0.5


def largest_piece(area: Flags) -> Flags:
    """Give the largest connected piece of an area."""
    from scipy import ndimage

    labels, _ = ndimage.label(area)
    piece: Flags = area & (labels == np.bincount(labels[area], minlength=1).argmax())
    return piece


def _terms(side: int, degree: int) -> Floats:
    """The polynomials up to a degree, at the centres of the pixels along one side."""
    return np.asarray(chebyshev.chebvander((2 * np.arange(side) + 1) / side - 1, degree), np.float64)
