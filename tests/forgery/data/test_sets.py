import csv
import json

import numpy as np
import pytest

from forgery.data.protocols import split
from forgery.data.samples import DataSet, Sample
from forgery.data.sets import open_set
from forgery.data.sets.nist16 import REFERENCE, read_reference
from forgery.errors import DataError, UsageError
from tests.support.pictures import box_mask, exif, photo, saved, write, write_folder_set

MASK = box_mask()
HEADER = "ProbeFileName|ProbeMaskFileName|IsTarget|BaseFileName|IsManipulationTypeSplice"


def opened(layout, root):
    return {sample.key: sample for sample in open_set(f"{layout}={root}", allow_partial=True).samples}


def marks_the_box(sample):
    return np.array_equal(sample.load()[1], MASK > 0)


def test_casia1_pairs_every_mask_as_the_reference_does(real_data):
    notices = []
    dataset = open_set(f"casia1={real_data}", notify=notices.append)
    with (real_data / "casia1-pairs.csv").open() as file:
        wanted = {row["image"]: row["mask"] for row in csv.DictReader(file)}
    found = {s.image.name: s.mask.name for s in dataset.samples if s.mask}
    assert len(dataset.samples) == 1721 and not dataset.partial
    assert len(found) == 919 and found.items() <= wanted.items()
    assert len(notices) == 2 and "256x384" in notices[0] and "no mask" in notices[1]


def test_casia_in_any_nesting_and_case(tmp_path):
    write(tmp_path / "x/AU/deep/au_ani_0001.JPG", photo())
    write(tmp_path / "y/Sp_D_NNN_A_ani0001_ani0001.0007.jpg", photo())
    write(tmp_path / "z/CM/Sp_S_NNN_A_ani0001_ani0001_0007_gt.png", np.dstack([MASK] * 3 + [MASK | 255]))
    write(tmp_path / "z/Sp/Sp_D_NNN_A_txt0002_txt0003_0007_gt.png", MASK[::-1])
    authentic, forged = opened("casia1", tmp_path).values()
    assert marks_the_box(forged) and forged.kind == "copy-move" and forged.source == authentic.source
    with pytest.raises(DataError, match="1 of 921 tampered pictures, 1 of 800 authentic"):
        open_set(f"casia1={tmp_path}")


def nist_tree(root, table, mask):
    write(root / "probe/NC2016_1.jpg", photo()), write(root / "probe/NC2016_2.jpg", photo(1))
    write(root / "reference/manipulation/mask/NC2016_9.png", mask)
    (root / "reference/manipulation" / REFERENCE).write_text(table)


TABLE = f"""{HEADER}
probe/NC2016_1.jpg|reference/manipulation/mask/NC2016_9.png|Y|world/NC2016_5.jpg|Y
probe/NC2016_2.jpg||N||N
"""


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE.replace("|", ","),
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        "".join('"' + line.replace("|", '"|"') + '"\n' for line in TABLE.split()),
    ],
    ids=["plain", "commas", "windows", "quoted"],
)
def test_nist16_joins_through_its_table_and_black_marks(tmp_path, table):
    nist_tree(tmp_path / "NC2016_Test", table, ~MASK)
    forged, authentic = opened("nist16", tmp_path).values()
    assert marks_the_box(forged) and (forged.kind, forged.source, authentic.tampered) == ("splice", "nc2016_5", False)


def test_inverted_masks_stop_even_a_partial_run(tmp_path):
    nist_tree(tmp_path, TABLE, MASK)
    with pytest.raises(DataError, match=r"look inverted.*black must mark"):
        opened("nist16", tmp_path)


def test_a_full_nist16_tree_from_the_real_table(real_data, tmp_path):
    table = real_data / "nist16-sample/reference/manipulation" / REFERENCE
    files = {"probefilename": saved(photo(), "JPEG"), "probemaskfilename": saved(~MASK)}
    (tmp_path / "reference/manipulation/mask").mkdir(parents=True), (tmp_path / "probe").mkdir()
    (tmp_path / "reference/manipulation" / REFERENCE).write_bytes(table.read_bytes())
    for row in read_reference(table):
        for column in filter(row.get, files):
            (tmp_path / row[column]).write_bytes(files[column])
    dataset = open_set(f"nist16={tmp_path}")
    forged = [sample for sample in dataset.samples if sample.mask]
    assert (len(dataset.samples), len(forged), len({s.source for s in forged}), dataset.partial) == (
        1124,
        564,
        69,
        False,
    )
    forged[0].mask.unlink()
    with pytest.raises(DataError, match="missing masks"):
        open_set(f"nist16={tmp_path}")


def test_coverage(tmp_path):
    write(tmp_path / "image/1.tif", photo()), write(tmp_path / "image/1t.tif", photo())
    write(tmp_path / "mask/1forged.tif", MASK), write(tmp_path / "mask/1copy.tif", MASK[::-1])
    samples = opened("coverage", tmp_path)
    assert marks_the_box(samples["1t"]) and not samples["1"].tampered and len(samples) == 2


def test_columbia(tmp_path):
    edges = np.where(MASK[..., None], np.uint8([0, 200, 0]), np.uint8([255, 0, 0]))
    for folder, name in (("4cam_splc", "a"), ("4cam_auth", "b")):
        write(tmp_path / folder / f"{name}.tif", photo())
        write(tmp_path / folder / "edgemask" / f"{name}_edgemask.jpg", edges, quality=100, subsampling=0)
        write(tmp_path / folder / "edgemask" / f"{name}_edgemask_3.jpg", edges)
    samples = opened("columbia", tmp_path)
    assert marks_the_box(samples["a"]) and samples["b"].mask is None and len(samples) == 2


def test_imd2020(tmp_path):
    (
        write(tmp_path / "1a/1a_orig.jpg", photo()),
        write(tmp_path / "1a/c8_0.png", photo()),
        write(tmp_path / "1a/c8_0_mask.png", MASK),
    )
    samples = opened("imd2020", tmp_path)
    assert marks_the_box(samples["c8_0"]) and samples["c8_0"].source == samples["1a_orig"].source


@pytest.mark.parametrize("ending", ["png", "tif"])
@pytest.mark.parametrize("value", [1, 255, 65535])
def test_a_16_bit_mask(tmp_path, ending, value):
    write(tmp_path / "tampered/a.png", photo())
    write(tmp_path / f"masks/a.{ending}", (MASK > 0) * np.uint16(value))
    (sample,) = opened("folder", tmp_path).values()
    assert marks_the_box(sample)


def test_a_benco_list(tmp_path):
    rows = [[str(write(tmp_path / "a.jpg", photo())), "m.png"], [write(tmp_path / "b.jpg", photo()).name, "Negative"]]
    write(tmp_path / "m.png", MASK // 255)
    (tmp_path / "list.json").write_text(json.dumps(rows))
    samples = opened("benco", tmp_path / "list.json")
    assert marks_the_box(samples["a.jpg"]) and not samples["b.jpg"].tampered
    (tmp_path / "list.json").write_text('[["a.jpg"]]')
    with pytest.raises(DataError, match="must be a list of"):
        opened("benco", tmp_path / "list.json")


def test_every_defect_is_reported_and_stops_the_run(tmp_path):
    write_folder_set(tmp_path, 4)
    (
        (tmp_path / "masks/t0.png").unlink(),
        write(tmp_path / "masks/t1.png", MASK.T),
        (tmp_path / "authentic/a0.jpg").write_bytes(b""),
    )
    with pytest.raises(DataError, match="1 unreadable pictures, 1 missing masks, 1 mis-sized masks"):
        open_set(f"folder={tmp_path}")
    dataset = open_set(f"folder={tmp_path}", allow_partial=True)
    assert dataset.partial and len(dataset.problems) == 3 and sum(bool(s.mask) for s in dataset.samples) == 2


def test_masks_of_turned_pictures(tmp_path):
    for name, orientation, mask in (("stored", 6, MASK), ("shown", 6, np.rot90(MASK, -1)), ("either", 3, MASK)):
        (
            write(tmp_path / f"tampered/{name}.jpg", photo(), exif=exif(orientation)),
            write(tmp_path / f"masks/{name}.png", mask),
        )
    dataset = open_set(f"folder={tmp_path}", allow_partial=True)
    assert [marks_the_box(sample) for sample in dataset.samples] == [False, True, True]
    assert "fits both ways" in dataset.problems[0]


def test_the_fingerprint_follows_content_not_place(tmp_path):
    first, second = (write_folder_set(tmp_path / name, 2) for name in "ab")
    assert open_set(f"folder={first}").fingerprint == open_set(f"folder={second}").fingerprint
    write(second / "masks/t0.png", MASK)
    assert open_set(f"folder={first}").fingerprint != open_set(f"folder={second}").fingerprint


def test_a_wrong_call_lists_the_names():
    with pytest.raises(UsageError, match="casia1, casia2"):
        open_set("casia=somewhere")


def test_protocols(folder_set):
    samples = [Sample(f"k{n}", None, True, "mask", sources=(f"s{n // 4}", f"s{n // 8 * 2}")) for n in range(200)]
    dataset = DataSet("set", samples, "")
    paper, grouped = split(dataset, "cau-net-paper"), split(dataset, "grouped")
    assert [len(part) for part in (paper.train, paper.validation, paper.test)] == [160, 20, 20]
    assert (
        paper.test == split(DataSet("set", samples[::-1], ""), "cau-net-paper").test
        and paper.protocol == "cau-net-paper/1"
    )
    sources = [
        {source for s in part for source in s.sources} for part in (grouped.train, grouped.validation, grouped.test)
    ]
    assert sum(map(len, sources)) == len(set.union(*sources)) == 50 and 20 <= len(grouped.test) <= 40
    jpeg_only = split(open_set(f"folder={folder_set}"), "dual-branch-paper")
    assert (len(jpeg_only.train), len(jpeg_only.test), jpeg_only.test_is_held_out) == (5, 1, False)


def test_links_are_followed_and_nothing_is_dropped_in_silence(tmp_path):
    root = write_folder_set(tmp_path / "set", 2)
    (root / "authentic").rename(tmp_path / "elsewhere")
    (root / "authentic").symlink_to(tmp_path / "elsewhere"), (root / "masks/back").symlink_to(root)
    write(root / "masks/t0.png", MASK // 255 * 2)
    assert len(open_set(f"folder={root}").samples) == 4
    write(root / "pristine/x.png", photo()), write(root / "masks/t1.png", MASK * 0)
    (root / "authentic/a0.jpg").write_bytes(saved(photo(), "JPEG")[:1500])
    with pytest.raises(DataError, match="1 unreadable pictures, 1 pictures of no class, 1 empty masks"):
        open_set(f"folder={root}", decode=True)
