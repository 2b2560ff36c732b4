"""Was this picture edited, and where?"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from forgery.errors import CheckpointError, ForgeryError, PictureError

if TYPE_CHECKING:
    from forgery.detectors.base import Detector

__version__ = "0.1.0"
__all__ = ["DEFAULT_MODEL", "CheckpointError", "ForgeryError", "PictureError", "load"]

DEFAULT_MODEL = "trace-net"


def load(model: str | os.PathLike[str] = DEFAULT_MODEL, device: str | None = None) -> Detector:
    """Load a bundled model by name, a checkpoint folder, or a Hub repo as `org/name[@revision]`.

    `device` defaults to CUDA, else MPS, else the CPU.
    """
    from forgery.detectors.registry import load_detector  # keeps torch out of `import forgery`

    return load_detector(model, device)
