"""Named recipes: everything about a training run but its data and its budget."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import torch

Optimizer = Callable[[Iterable[torch.nn.Parameter]], torch.optim.Optimizer]


def adamw(parameters: Iterable[torch.nn.Parameter]) -> torch.optim.Optimizer:
    return torch.optim.AdamW(parameters, betas=(0.9, 0.98), weight_decay=0.02, fused=True)


def warm_hold_decay(peak: float) -> Callable[[int, int], float]:
    """Flat until the last 30% of the run, so that a run can be lengthened when it is resumed."""
    return lambda step, steps: peak * min((step + 1) / 50, 1.0, 0.02 + (steps - step) / (0.3 * steps))


@dataclass(frozen=True)
class Recipe:
    summary: str
    architecture: str
    objective: str  # "module:class"
    optimizer: Optimizer
    learning_rate: Callable[[int, int], float]  # of the step and the run's length in steps
    batch: int
    shapes: dict[tuple[int, int], float]  # of the pictures, with each one's share of the batches
    steps: int = 0
    epochs: int = 0  # the length in passes over the labelled pictures, where `steps` is 0
    options: dict[str, Any] = field(default_factory=dict)
    untouched: float = 0.25  # share of the synthesized pictures
    clip: float | None = 1.0  # of the gradient's norm
    patience: int | None = None  # epochs without a better validation loss before stopping
    cpu_half_precision: bool = True


RECIPES = {
    "trace-net-traces": Recipe(
        "trace-net, stage 1a: the noise and compression stream alone",
        "trace-net-traces",
        "forgery.training.trace_objectives:Traces",
        adamw,
        warm_hold_decay(2e-3),
        batch=8,
        shapes={(256, 320): 0.7, (320, 256): 0.3},
        steps=5000,
        untouched=0.1,
    ),
    "trace-net-context": Recipe(
        "trace-net, stage 1b: the scene stream and the decoder alone",
        "trace-net",
        "forgery.training.trace_objectives:Context",
        adamw,
        warm_hold_decay(8e-4),
        batch=8,
        shapes={(256, 384): 0.55, (384, 256): 0.25, (320, 320): 0.1, (384, 512): 0.1},
        steps=5000,
        untouched=0.2,
    ),
    "trace-net": Recipe(
        "trace-net, stage 2: all evidence fused, on whole pictures (needs --init)",
        "trace-net",
        "forgery.training.trace_objectives:Fused",
        adamw,
        warm_hold_decay(6e-4),
        batch=8,
        shapes={
            (256, 384): 0.42,
            (384, 256): 0.16,
            (160, 216): 0.03,
            (344, 344): 0.10,
            (400, 536): 0.13,
            (536, 400): 0.07,
            (680, 904): 0.07,
            (1200, 1600): 0.02,
        },
        steps=2000,
        untouched=0.28,
    ),
}
