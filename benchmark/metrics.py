"""Scores from counts. Picture-level ones take weights, which is how the bootstrap resamples."""

import math

import numpy as np

from forgery.analysis import MASK_THRESHOLD

ALLOWED_FALSE_ALARMS = 0.05


def _ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom else 0.0


def pixel_scores(heatmap: np.ndarray, mask: np.ndarray) -> dict[str, float | None]:
    """One picture's F1, IoU and MCC at 0.5, and its AUC, which is None where the mask has one class."""
    inside, outside = np.sort(heatmap[mask]), np.sort(heatmap[~mask])
    threshold = heatmap.dtype.type(MASK_THRESHOLD)
    fn, tn = (int(np.searchsorted(values, threshold, "right")) for values in (inside, outside))
    tp, fp = len(inside) - fn, len(outside) - tn
    wins = sum(int(np.searchsorted(outside, inside, side).sum()) for side in ("left", "right")) / 2
    return {
        "f1": _ratio(2 * tp, 2 * tp + fp + fn),
        "iou": _ratio(tp, tp + fp + fn),
        "mcc": _ratio(tp * tn - fp * fn, math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
        "auc": wins / (len(inside) * len(outside)) if len(inside) and len(outside) else None,
    }


class PictureScores:
    """Picture-level metrics of fixed labels and scores."""

    def __init__(self, tampered: np.ndarray, scores: np.ndarray, threshold: float) -> None:
        self.tampered, self.accused = tampered, scores > threshold
        self.levels = np.unique(-scores, return_inverse=True)[1]

    def confusion(self, weights: np.ndarray) -> dict[str, float]:
        counts = np.bincount(2 * self.tampered + self.accused, weights, 4)
        return dict(
            zip(
                ("true_negatives", "false_positives", "false_negatives", "true_positives"), counts.tolist(), strict=True
            )
        )

    def roc(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """False alarm and detection rates at every threshold, from (0, 0)."""
        false, true = (
            np.append(0, np.bincount(self.levels, weights * side).cumsum()) for side in (~self.tampered, self.tampered)
        )
        return false / false[-1], true / true[-1]

    def metrics(self, weights: np.ndarray) -> dict[str, float]:
        """Those that the classes at hand define."""
        tn, fp, fn, tp = self.confusion(weights).values()
        found = {"recall": _ratio(tp, tp + fn)} if tp + fn else {}
        found |= {"false_alarm_rate": _ratio(fp, fp + tn)} if fp + tn else {}
        if len(found) == 2:
            false, true = self.roc(weights)
            found |= {
                "image_auc": float(np.trapezoid(true, false)),
                "accuracy": _ratio(tp + tn, tp + tn + fp + fn),
                "precision": _ratio(tp, tp + fp),
                "image_f1": _ratio(2 * tp, 2 * tp + fp + fn),
                "detection_at_5": float(true[false <= ALLOWED_FALSE_ALARMS].max()),
            }
        return found
