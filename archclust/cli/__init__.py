"""The `archclust` command. Analysis is imported only when one is run, so that help is quick."""

from archclust.cli.commands import main

__all__ = ["main"]
