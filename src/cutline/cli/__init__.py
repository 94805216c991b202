"""The command line: one module per command, each of which parses, calls and prints."""

from cutline.cli.app import main, start

__all__ = ["main", "start"]
