"""Batches as a pure function of the seed and the step, which is what makes resuming exact."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from torch.utils.data import Dataset, default_collate

from forgery.data.photos import PhotoPool
from forgery.data.synthesis import UNTOUCHED, Example, synthesize
from forgery.training.objective import Batch, Objective
from forgery.training.recipes import Recipe

Labelled = Callable[[tuple[int, int]], Example]  # reads one labelled picture at a shape


@dataclass(frozen=True)
class Feed(Dataset[Batch]):
    """`feed[step]` is this process's part of that step's batch."""

    recipe: Recipe
    objective: Objective
    seed: int
    pool: PhotoPool | None = None
    labelled: Sequence[Labelled] = ()
    labelled_share: float = 0.5  # where there are both kinds of data
    rank: int = 0
    processes: int = 1

    def __getitem__(self, step: int) -> Batch:
        shapes, shares = list(self.recipe.shapes), np.array(list(self.recipe.shapes.values()))
        shape = shapes[
            np.random.default_rng([self.seed, 0, step]).choice(len(shapes), p=shares / shares.sum())
        ]
        first = step * self.recipe.batch
        numbers = range(first + self.rank, first + self.recipe.batch, self.processes)
        return default_collate([self._inputs(number, shape) for number in numbers])

    def singly(self, pictures: Sequence[Labelled]) -> Iterator[Batch]:
        """Batches of one, the same on every call."""
        rng, shape = np.random.default_rng(0), next(iter(self.recipe.shapes))
        return (default_collate([self.objective.inputs(read(shape), rng)]) for read in pictures)

    def _inputs(self, number: int, shape: tuple[int, int]) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([self.seed, 1, number])
        if self.pool is None or (self.labelled and rng.random() < self.labelled_share):
            epoch, position = divmod(number, len(self.labelled))
            order = np.random.default_rng([self.seed, 2, epoch]).permutation(len(self.labelled))
            example = self.labelled[order[position]](shape)
        else:
            kind = UNTOUCHED if rng.random() < self.recipe.untouched else None
            example = synthesize(self.pool, (self.seed, 3, number), shape, kind)
        return self.objective.inputs(example, rng)
