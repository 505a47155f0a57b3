"""`python -m archclust`, the same as the `archclust` command."""

from archclust.cli import main

main()
