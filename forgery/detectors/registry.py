"""The known architectures, and the way from a model's name to a ready detector."""

import os
import pkgutil
from pathlib import Path

import torch

from forgery.checkpoint import BUNDLED, CONFIG_FILE, Checkpoint, read_checkpoint
from forgery.detectors.base import Detector
from forgery.devices import choose_device
from forgery.errors import CheckpointError

# A config only picks a row of this table, so a downloaded one cannot name code to run.
ARCHITECTURES = {
    "trace-net": "forgery.detectors.trace_net:TraceNetDetector",
    "cau-net": "forgery.detectors.cau_net:CauNetDetector",
    "rru-net": "forgery.detectors.cau_net:CauNetDetector",
    "dual-branch": "forgery.detectors.dual_branch:DualBranchDetector",
    "copy-move": "forgery.detectors.copy_move:CopyMoveDetector",
}


def bundled_models() -> list[str]:
    return [name for name in ARCHITECTURES if (BUNDLED / name / CONFIG_FILE).is_file()]


def detector_class(architecture: str) -> type[Detector]:
    if architecture not in ARCHITECTURES:
        raise CheckpointError(
            f"unknown architecture {architecture!r}; this release has {', '.join(ARCHITECTURES)}"
        )
    return pkgutil.resolve_name(ARCHITECTURES[architecture])


def find_checkpoint(model: str | os.PathLike[str]) -> Checkpoint:
    """Resolve a bundled name, else a folder, else a Hub id."""
    if isinstance(model, str) and model in bundled_models():
        return read_checkpoint(BUNDLED / model)
    if Path(model).is_dir():
        return read_checkpoint(Path(model))
    if isinstance(model, str) and model.partition("@")[0].count("/") == 1 and model[0] not in "./~":
        from forgery.pull import pull_checkpoint

        return pull_checkpoint(model)
    raise CheckpointError(
        f"no model {os.fspath(model)!r}: give one of {', '.join(bundled_models())}, "
        "a checkpoint folder, or a Hub id such as org/name"
    )


def load_detector(model: str | os.PathLike[str], device: str | None = None) -> Detector:
    target = choose_device(device)
    checkpoint = find_checkpoint(model)
    kind = detector_class(checkpoint.config.architecture)
    try:
        # On the meta device a config costs no memory until the weights are known to fit it.
        with torch.device("meta"):
            network = kind.build(checkpoint.config.options)
    except (TypeError, ValueError, RuntimeError, ArithmeticError) as error:
        raise CheckpointError(f"{CONFIG_FILE} of {checkpoint.name} has invalid options: {error}") from error
    weights_hash = checkpoint.load_into(network)
    return kind(checkpoint.name, checkpoint.config, network, weights_hash, target)
