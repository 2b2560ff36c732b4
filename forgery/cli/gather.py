"""`forgery gather`"""

import argparse
from pathlib import Path

from tqdm import tqdm

from forgery.cli.program import say
from forgery.data.gather import gather
from forgery.errors import DataError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("clones", type=Path, help="the folder that holds the collections (see docs/training.md)")
    parser.add_argument("--out", type=Path, required=True, help="gets train/, calibration/ and check/")


def run(args: argparse.Namespace) -> int:
    kept = 0
    for photo, problem in tqdm(gather(args.clones, args.out), unit="photo", disable=None):
        kept += problem is None
        if problem:
            say(f"left out {photo}: {problem}")
    if not kept:
        raise DataError(f"none of the known collections is in {args.clones}")
    say(f"{kept} photos are in {args.out}")
    return 0
