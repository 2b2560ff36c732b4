"""`forgery-benchmark report`"""

import argparse
from pathlib import Path

from benchmark.cli.push import records_in
from forgery.cli.program import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, help="the --out folder of one or more runs")
    parser.add_argument("--out", type=Path, help="where the four files go (default: the results folder)")


def run(args: argparse.Namespace) -> int:
    from benchmark.report import write_report

    records, status = records_in(args.results)
    for path in write_report(records, args.results, args.out or args.results):
        print(printable(str(path)))
    return status
