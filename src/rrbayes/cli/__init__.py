"""The rrbayes command. Each command imports what it needs when it runs, so that --help is quick."""

import io
import signal
import sys

import cyclopts

from rrbayes.cli import book, fit, notebooks, run

app = cyclopts.App(
    name="rrbayes",
    help="Rebuild the book, rerun one of its notebooks, or fit a randomized-response survey.",
    default_parameter=cyclopts.Parameter(negative=()),
    suppress_keyboard_interrupt=False,
)
for command in (book.book, fit.fit, notebooks.notebooks, run.run):
    app.command(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's encoding may lack a label's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (ValueError, OSError) as error:
        sys.exit(f"rrbayes: {error}")
    except KeyboardInterrupt:
        print("rrbayes: interrupted.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
