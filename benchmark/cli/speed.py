"""`forgery-benchmark speed`"""

import argparse
from pathlib import Path

from forgery.cli.program import add_device_argument, add_json_argument, positive, print_json, printable
from forgery.errors import UsageError

INTERFACES = ("library", "command", "page")
_COLUMNS = ("megapixels", "seconds", "yardsticks", "decode", "traces", "network", "render", "transfer", "peak_mb")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", action="append", help="default: all bundled")
    parser.add_argument("--megapixels", type=float, nargs="+", default=[0.1, 0.25, 2, 12, 48])
    parser.add_argument(
        "--interface",
        nargs="+",
        choices=(*INTERFACES, "eager"),
        default=INTERFACES,
        help="eager is the library with the plain float32 network",
    )
    parser.add_argument("--photo", type=Path, help="the photo to resize to each size (default: a sample photo)")
    parser.add_argument("--repeats", type=positive, default=3)
    add_json_argument(parser)
    add_device_argument(parser)


def run(args: argparse.Namespace) -> int:
    if not all(0.01 <= size <= 119 for size in args.megapixels):
        raise UsageError("--megapixels takes sizes from 0.01 to 119")
    from benchmark.speed import measure
    from forgery.detectors.registry import bundled_models

    if not args.json:
        print(f"{'':24}" + "".join(f"{name:>11}" for name in _COLUMNS))
    for row in measure(
        args.model or bundled_models(), args.megapixels, args.interface, args.photo, args.device, args.repeats
    ):
        if args.json:
            print_json(row)
        else:
            cells = ("" if row.get(name) is None else f"{row[name]:.4g}" for name in _COLUMNS)
            print(
                printable(f"{row['subject']:16}{row['interface']:8}") + "".join(f"{cell:>11}" for cell in cells),
                flush=True,
            )
    return 0
