"""The `seal` command."""

import sys


def main() -> int:
    arguments = sys.argv[1:]
    if arguments[:2] == ["__proxy", "--protect-state"] and len(arguments) >= 3:
        # A client is waiting, so this path never loads the command line.
        from seal.gate.activation import activate
        from seal.gate.main import serve

        return serve(lambda: activate(arguments[2], words=arguments[3:]))

    from seal.cli.app import run

    return run(arguments)


if __name__ == "__main__":
    sys.exit(main())
