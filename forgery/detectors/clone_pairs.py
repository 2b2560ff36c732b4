"""From the masks of a clone's two sides to the pair that users see."""

import cv2
import numpy as np

from forgery.analysis import Box, ClonePair


def clone_pair(source: np.ndarray, copy: np.ndarray, strength: float, shape: tuple[int, int]) -> ClonePair:
    """The masks may be coarser than the picture, whose stored shape is `shape`."""
    return ClonePair(_box(source, shape), _box(copy, shape), round(float(strength), 4))


def _box(side: np.ndarray, shape: tuple[int, int]) -> Box:
    left, top, width, height = cv2.boundingRect((side >= side.max() / 2).view(np.uint8))
    down, across = shape[0] / side.shape[0], shape[1] / side.shape[1]
    return int(left * across), int(top * down), round((left + width) * across), round((top + height) * down)
