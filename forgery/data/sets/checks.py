"""Every file of a set is checked before anything is scored or trained."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from forgery.data.samples import DataSet, Sample
from forgery.data.sets.layout import Layout
from forgery.errors import DataError, PictureError
from forgery.picture import header_geometry

MASKS_LOOKED_AT = 100


def checked(
    name: str, layout: Layout, samples: Iterable[Sample], allow_partial: bool, notify: Callable[[str], None]
) -> DataSet:
    """A picture whose mask is unusable still counts at picture level, and is left out of the pixel scores."""
    kept, problems, defects = [], [], Counter[str]()
    for sample in sorted(samples, key=lambda sample: sample.key):
        usable, defect, detail = _examine(sample, stored_masks=layout.tampered is not None)
        kept += [usable] if usable else []
        if defect:
            defects[defect] += 1
            problems.append(f"{sample.key}: {detail}")
            notify(f"{name}: {problems[-1]}")
    if not kept:
        raise DataError(f"no pictures of {name} were found; docs/datasets.md shows the layouts")
    if len({sample.key for sample in kept}) < len(kept):
        raise DataError(f"{name} lists a picture twice: {Counter(s.key for s in kept).most_common(1)[0][0]}")
    _refuse_inverted(name, kept)
    tampered = sum(sample.tampered for sample in kept)
    counts = (("tampered", tampered, layout.tampered), ("authentic", len(kept) - tampered, layout.authentic))
    causes = [f"{have} of {full} {what} pictures" for what, have, full in counts if full is not None and have != full]
    known = {"missing masks": layout.without_mask, "mis-sized masks": layout.mis_sized}
    causes += [f"{count} {defect}" for defect, count in defects.items() if count > known.get(defect, 0)]
    if causes and not allow_partial:
        raise DataError(f"{name} is incomplete: it has {', '.join(causes)}. --allow-partial runs what is there")
    return DataSet(name, kept, fingerprint(kept), bool(causes), problems)


def fingerprint(samples: Iterable[Sample]) -> str:
    whole = hashlib.sha256()
    for sample in samples:
        whole.update(ascii((sample.key, sample.tampered, sample.marks)).encode())
        for blob in (sample.image, sample.mask):
            whole.update(hashlib.sha256(blob.read_bytes() if blob else b"").digest())
    return whole.hexdigest()


def _examine(sample: Sample, stored_masks: bool) -> tuple[Sample | None, str, str]:
    """The sample as far as it can be used, the kind of its defect, and a description."""
    try:
        stored, orientation = header_geometry(sample.image.read_bytes())
    except (PictureError, OSError) as error:
        return None, "unreadable pictures", getattr(error, "strerror", None) or str(error)
    bare = replace(sample, mask=None)
    if not sample.tampered:
        return bare, "", ""
    if sample.mask is None:
        return bare, "missing masks", "it has no mask"
    try:
        mask, turn = header_geometry(sample.mask.read_bytes())
    except (PictureError, OSError) as error:
        return bare, "unreadable masks", f"its mask: {getattr(error, 'strerror', None) or error}"
    mask, displayed = (size[::-1] if how > 4 else size for size, how in ((mask, turn), (stored, orientation)))
    if mask not in (stored, displayed):
        return (
            bare,
            "mis-sized masks",
            f"its mask is {mask[1]}x{mask[0]} and the picture {displayed[1]}x{displayed[0]}",
        )
    if orientation != 1 and stored == displayed and turn != orientation and not stored_masks:
        return (
            bare,
            "ambiguous masks",
            "its EXIF turns it, and the mask fits both ways: save the picture without that tag",
        )
    return (
        replace(sample, mask_as_displayed=mask != stored or (orientation != 1 and turn == orientation)),
        "",
        "",
    )


def _refuse_inverted(name: str, samples: list[Sample]) -> None:
    """An inverted mask marks most of the picture and most of its border, which real edits seldom do."""
    masked = [sample for sample in samples if sample.mask]
    looked_at = masked[:: max(1, len(masked) // MASKS_LOOKED_AT)]
    suspects = []
    for sample in looked_at:
        try:
            mask = sample.read_mask()
        except PictureError as error:
            raise DataError(f"{name}: the mask of {sample.key}: {error}") from error
        if (
            mask is not None
            and mask.mean() > 0.5
            and np.hstack([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean() > 0.7
        ):
            suspects.append(sample)
    if 4 * len(suspects) > len(looked_at):
        raise DataError(
            f"the masks of {name} look inverted: {len(suspects)} of {len(looked_at)}, such as that of "
            f"{suspects[0].key}, "
            f"mark most of the picture. In this set {suspects[0].marks} must mark tampering"
        )
