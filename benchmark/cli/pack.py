"""`forgery-benchmark pack`"""

import argparse
import tempfile
from pathlib import Path

from forgery.cli.program import add_dataset_arguments, say
from forgery.errors import UsageError
from hub.cli import add_public_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset_arguments(parser, "the set to pack", required=True)
    parser.add_argument("--out", type=Path, help="a new folder to write it to")
    parser.add_argument("--push", metavar="REPO_ID", help="a data set repo to upload it to")
    add_public_argument(parser)


def run(args: argparse.Namespace) -> int:
    if len(args.dataset) != 1 or not (args.out or args.push):
        raise UsageError("give one --dataset, and --out, --push or both")
    from benchmark.pack import pack
    from forgery.data.sets import open_set
    from forgery.data.sets.packed import MANIFEST_FILE
    from hub.commits import Target, folder_files, publish

    dataset = open_set(args.dataset[0], args.allow_partial, say, decode=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.out or Path(scratch)
        pack(dataset, folder)
        say(f"packed {len(dataset.samples)} pictures of {dataset.name}")
        if args.push:
            target = Target(args.push, "dataset", args.public, keep_private=True, marker=MANIFEST_FILE)
            say(str(publish(target, folder_files(folder), f"Pack {dataset.name}", replaces=("data/test-",))))
    return 0
