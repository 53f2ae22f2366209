"""Prints the public key that checks this machine's receipts."""

from argparse import ArgumentParser, Namespace

from seal.box.keys import public_keys
from seal.cli import options
from seal.cli.output import report
from seal.store.layout import DataFolder


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--new", action="store_true", help="sign with a new key from now on; what the old one signed still verifies"
    )
    options.add_json(parser)


def run(arguments: Namespace) -> int:
    result = public_keys(DataFolder.default(), new=arguments.new)
    report("key", result, lambda keys: [keys.public_key], as_json=arguments.json)
    return 0
