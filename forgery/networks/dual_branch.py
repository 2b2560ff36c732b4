"""The dual-branch classifier: one branch on error levels, one on SRM residuals."""

import torch
from torch import Tensor, nn

SIDE = 128


class DualBranch(nn.Module):
    """Two logits, for untouched and tampered. `kernel` is 3, or 5 for the paper's ablation."""

    def __init__(self, kernel: int = 3) -> None:
        super().__init__()
        if kernel not in (3, 5):
            raise ValueError("kernel must be 3 or 5")

        def stage(inputs: int) -> list[nn.Module]:
            return [nn.Conv2d(inputs, 32, kernel), nn.ReLU(), nn.Conv2d(32, 32, kernel), nn.ReLU(), nn.MaxPool2d(2)]

        self.ela = nn.Sequential(*stage(3), *stage(32))
        self.srm = nn.Sequential(*stage(30), *stage(32))
        lost = 2 * (kernel - 1)
        side = ((SIDE - lost) // 2 - lost) // 2
        self.dense = nn.Sequential(nn.Flatten(), nn.Linear(64 * side * side, 256), nn.ReLU(), nn.Linear(256, 2))

    def forward(self, ela: Tensor, srm: Tensor) -> Tensor:
        return self.dense(torch.cat([self.ela(ela), self.srm(srm)], 1))
