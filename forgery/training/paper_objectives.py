"""The two papers' models."""

from typing import Any

import numpy as np
from torch import Tensor, nn
from torch.nn import functional as F

from forgery.data.degrade import resize
from forgery.data.synthesis import UNTOUCHED, Example
from forgery.detectors.cau_net import normalised
from forgery.detectors.dual_branch import branch_inputs
from forgery.training.losses import mean_f1, overlap
from forgery.training.objective import Batch, Objective


class CauNetPaper(Objective):
    """Plain cross-entropy on resized pictures."""

    crops = False
    size: tuple[int, int]

    def build(self, architecture: str, options: dict[str, Any]) -> nn.Module:
        network: Any = super().build(architecture, options)
        self.size = network.size
        return network

    def inputs(self, example: Example, rng: np.random.Generator) -> dict[str, np.ndarray]:
        mask = resize(example.mask.astype(np.float32), self.size)[None]
        return {"picture": resize(example.pixels, self.size), "mask": mask}

    def loss(self, network: Any, batch: Batch) -> tuple[Tensor, dict[str, float]]:
        logits = network(normalised(batch["picture"])).float()
        return self.mask_loss(logits, batch["mask"]), {"f1": mean_f1(logits, batch["mask"])}

    def mask_loss(self, logits: Tensor, masks: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(logits, masks)


class CauNetQuick(CauNetPaper):
    """Edited pixels weigh more, and Dice is added. Otherwise a short run learns only to mark nothing."""

    def mask_loss(self, logits: Tensor, masks: Tensor) -> Tensor:
        entropy = F.binary_cross_entropy_with_logits(logits, masks, pos_weight=logits.new_tensor(7.0))
        return entropy + (1 - overlap(logits.sigmoid(), masks)).mean()


class DualBranch(Objective):
    crops = False
    needs_masks = False

    def inputs(self, example: Example, rng: np.random.Generator) -> dict[str, np.ndarray]:
        return {**branch_inputs(example.pixels), "label": np.array(example.kind != UNTOUCHED, np.int64)}

    def loss(self, network: Any, batch: Batch) -> tuple[Tensor, dict[str, float]]:
        logits, labels = network(batch["ela"], batch["srm"]).float(), batch["label"]
        return F.cross_entropy(logits, labels), {"accuracy": float((logits.argmax(1) == labels).float().mean())}
