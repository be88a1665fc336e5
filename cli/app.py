"""The `recsys` command. It imports the rest only once Ctrl-C is in hand."""

from recsys.cli.signals import Signals


def main() -> None:
    with Signals() as signals:
        from recsys.cli.process import run

        run(signals)
