"""`kgchat inspect`."""

from typer import Typer

commands = Typer()
