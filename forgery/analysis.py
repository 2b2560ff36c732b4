"""The one result type. Everything in it is laid out as the picture is displayed."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal

import cv2
import numpy as np

Verdict = Literal["tampered", "inconclusive", "no-evidence"]
Box = tuple[int, int, int, int]  # left, top, right, bottom in pixels; right and bottom are exclusive

MASK_THRESHOLD = 0.5
MAX_REGIONS = 20
MIN_REGION_SHARE = 0.0002


@dataclass(frozen=True)
class Region:
    box: Box
    area: int  # marked pixels
    strength: float  # mean of the heatmap over them


@dataclass(frozen=True)
class ClonePair:
    """Two places with the same content, and which of them more likely is the copy."""

    source: Box
    copy: Box
    strength: float


@dataclass(frozen=True)
class Analysis:
    model: str
    verdict: Verdict
    score: float
    heatmap: np.ndarray | None = field(repr=False)  # float32 in 0..1; None for a classifier
    clones: tuple[ClonePair, ...] = ()
    # Single kinds of evidence by name ("traces", "context", "clones"): coarse float32 maps in 0..1.
    evidence: dict[str, np.ndarray] = field(default_factory=dict, repr=False)

    @cached_property
    def mask(self) -> np.ndarray | None:
        return None if self.heatmap is None else self.heatmap > MASK_THRESHOLD

    @cached_property
    def regions(self) -> list[Region]:
        """The mask's largest connected parts, largest first, without specks."""
        if self.heatmap is None or self.mask is None or not self.mask.any():
            return []
        _, labels, stats, _ = cv2.connectedComponentsWithStats(self.mask.view(np.uint8))
        regions: list[Region] = []
        for label in np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:MAX_REGIONS] + 1:
            left, top, width, height, area = map(int, stats[label])
            if regions and area < MIN_REGION_SHARE * labels.size:
                break
            window = np.s_[top : top + height, left : left + width]
            strength = float(self.heatmap[window].mean(where=labels[window] == label, dtype=np.float64))
            regions.append(Region((left, top, left + width, top + height), area, round(strength, 4)))
        return regions


def result_row(path: str, model: str, outcome: Analysis | Exception) -> dict[str, Any]:
    """The JSON object that `forgery detect --json` and the page's API give for one file."""
    row: dict[str, Any] = {"path": path, "model": model, "verdict": None, "score": None, "regions": [], "clones": []}
    if isinstance(outcome, Exception):
        return {**row, "error": str(outcome)}
    return {
        **row,
        "verdict": outcome.verdict,
        "score": round(outcome.score, 6),
        "regions": [asdict(region) for region in outcome.regions],
        "clones": [asdict(pair) for pair in outcome.clones],
        "error": None,
    }
