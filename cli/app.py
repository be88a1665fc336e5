"""The `recsys` command. It sets up its signal handlers first, so that Ctrl-C is clean during imports."""

from recsys.cli.signals import Signals


def main() -> None:
    with Signals() as signals:
        from recsys.cli.process import run

        run(signals)
