"""`forgery-hub card`"""

import argparse

from hub.cli.push import add_scores_argument, known_records


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a bundled name or a checkpoint folder")
    add_scores_argument(parser)


def run(args: argparse.Namespace) -> int:
    from forgery import load
    from hub.cards import model_card

    detector = load(args.model, "cpu")
    print(model_card(detector, detector.name, known_records(args.scores)), end="")
    return 0
