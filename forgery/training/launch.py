"""From what the user asks for to a run of the loop."""

import math
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from forgery.allocator import keep_freed_memory
from forgery.checkpoint import TrainingData
from forgery.data.photos import PhotoPool, find_photos
from forgery.devices import choose_device
from forgery.errors import UsageError
from forgery.training import processes
from forgery.training.feed import Feed
from forgery.training.loop import Run, train
from forgery.training.recipes import RECIPES
from forgery.training.state import Progress


@dataclass(frozen=True)
class Request:
    """The arguments of `forgery train`."""

    recipe: str
    out: Path
    photos: Sequence[Path] = ()
    dataset: Sequence[str] = ()
    protocol: str | None = None
    allow_partial: bool = False
    labelled_share: float = 0.5
    init: Sequence[str] = ()
    backbone: Path | None = None
    options: dict[str, Any] = field(default_factory=dict)
    steps: int | None = None
    epochs: int | None = None
    batch: int | None = None
    minutes: float = math.inf
    seed: int = 0
    workers: int = 0
    device: str | None = None


def launch(request: Request, notify: Callable[[str], None]) -> Progress:
    keep_freed_memory(1 << 30)
    recipe = RECIPES[request.recipe]
    recipe = replace(recipe, options=recipe.options | request.options, batch=request.batch or recipe.batch)
    pool = PhotoPool(find_photos(request.photos)) if request.photos else None
    data = (
        [TrainingData(name=name, pictures=count) for name, count in sorted(pool.counts.items())]
        if pool
        else []
    )
    objective = pkgutil.resolve_name(recipe.objective)()
    feed = Feed(
        recipe, objective, request.seed, pool, (), request.labelled_share, processes.rank(), processes.count()
    )
    with processes.joined(choose_device(request.device)) as device:
        return train(
            Run(
                request.recipe,
                feed,
                data,
                request.out,
                device,
                request.steps or recipe.steps,
                (),
                request.init,
                request.backbone,
                request.minutes,
                workers=request.workers,
            )
        )
