"""`python -m rrbayes` is the rrbayes command."""

from rrbayes.cli import main

main()
