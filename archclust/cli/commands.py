"""The commands, built from the tables of options."""

import gc
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from archclust import __version__
from archclust.cli import options
from archclust.cli.options import Option
from archclust.errors import InputError

_PLAIN: dict[str, Any] = {"no_args_is_help": True, "rich_markup_mode": None}
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, **_PLAIN)
qgis = typer.Typer(help="Install or package the QGIS plugin.", **_PLAIN)


def _load(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    return getattr(import_module(f"archclust.{module}"), attribute)


def _command(
    name: str, job: str, output: str | None, help: str, *groups: Mapping[str, Option]
) -> None:
    """Add a command that passes its input, its output and the options given to `job`."""
    table = {key: option for group in groups for key, option in group.items()}

    class WithChoices(TyperCommand):
        def format_help(self, context: Any, formatter: Any) -> None:
            for parameter in self.params:
                if (option := table.get(parameter.name or "")) and option.table:
                    vars(parameter)["help"] = f"{option.help} [{', '.join(_load(option.table))}]"
            super().format_help(context, formatter)

    def call(**values: Any) -> None:
        given = {key: value for key, value in values.items() if value not in (None, [])}
        _load(job)({key: value for key, value in given.items() if value is not False})

    def parameter(key: str, kind: Any, default: Any) -> Parameter:
        return Parameter(key, Parameter.KEYWORD_ONLY, annotation=kind, default=default)

    parameters = [
        parameter("input", Path, typer.Argument(metavar="INPUT", help="A table or layer."))
    ]
    if output:
        declared = typer.Option(..., "-o", "--output", metavar=output, help="Where to write.")
        parameters.append(parameter("output", Path, declared))
    for key, option in table.items():
        names = [f"--{key.replace('_', '-')}", *["-k"] * (key == "k")]
        default = False if option.type is bool else None
        declared = typer.Option(
            default, *names, metavar=option.metavar, help=option.help, show_default=False
        )
        parameters.append(parameter(key, option.type, declared))
    vars(call)["__signature__"] = Signature(parameters)
    call.__annotations__ = {item.name: item.annotation for item in parameters}
    app.command(name, help=help, cls=WithChoices)(call)


def _only(group: Mapping[str, Option], *names: str) -> dict[str, Option]:
    return {name: group[name] for name in names}


_TABLE = (options.READING, options.JOINING)
_command(
    "run",
    "cli.run.run",
    "DIR",
    "Cluster and test a table, and write its layers, map and report.",
    options.VARIABLES,
    options.METHOD,
    options.COMPARING,
    options.SPATIAL,
    options.EVIDENCE,
    *_TABLE,
    options.OUTPUT,
    options.OVERWRITE,
)
_command("inspect", "cli.tools.inspect", None, "Show how a file is read.", options.READING)
_command(
    "distances",
    "cli.tools.distances",
    "FILE",
    "Write the distance between each pair of rows.",
    options.VARIABLES,
    _only(options.METHOD, "threads"),
    *_TABLE,
    options.OVERWRITE,
)
_command(
    "assign",
    "cli.tools.assign",
    "FILE",
    "Put new finds in the known groups of INPUT.",
    options.ASSIGNING,
    _only(options.VARIABLES, "by", "kind", "transform", "metric", "missing", "below_detection"),
    options.READING,
    options.OVERWRITE,
)
_command(
    "similarity",
    "cli.tools.similarity",
    "DIR",
    "Write Brainerd-Robinson similarities and their probabilities.",
    _only(options.VARIABLES, "by", "missing"),
    _only(options.EVIDENCE, "replicates"),
    _only(options.METHOD, "seed"),
    *_TABLE,
    _only(options.OUTPUT, "figures"),
    options.OVERWRITE,
)
_command(
    "percolation",
    "cli.tools.percolation",
    "DIR",
    "Follow clusters of sites over a range of radii.",
    options.PERCOLATING,
    options.COMPARING,
    _only(options.EVIDENCE, "no_test"),
    options.READING,
    options.OUTPUT,
    options.OVERWRITE,
)
app.add_typer(qgis, name="qgis")


@app.command()
def sample(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Copy the simulated sample project into a folder."""
    copied = _load("cli.tools.copy_samples")(folder)
    print(f"Copied {len(copied)} files of simulated data to {folder}.")


@qgis.command()
def install(
    profile: Annotated[str, typer.Option(help="The QGIS profile.")] = "default",
    folder: Annotated[Path | None, typer.Option(help="The profile's folder, if unusual.")] = None,
) -> None:
    """Put the plugin in your QGIS profile, set to run this archclust."""
    print(f"Installed in {_load('cli.qgis_setup.install')(profile, folder)}. Restart QGIS.")


@qgis.command()
def package(
    output: Annotated[Path, typer.Option("-o", "--output")] = Path("archclust-qgis.zip"),
    overwrite: Annotated[bool, typer.Option("--overwrite")] = False,
) -> None:
    """Build the zip for QGIS's "Install from ZIP"."""
    print(f"Wrote {_load('cli.qgis_setup.package')(output, overwrite=overwrite)}.")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"archclust {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Clustering for archaeology, with a test of whether the groups are real."""


def main() -> None:
    """Run the command. A user's mistake exits 2, with a message and no traceback."""
    for stream in (sys.stdout, sys.stderr):
        reconfigure: Callable[..., None] | None = getattr(stream, "reconfigure", None)
        if reconfigure:  # A console that lacks a character must not end the run.
            reconfigure(errors="backslashreplace")
    gc.set_threshold(200_000)  # Imports and shapes make many objects, and next to no garbage.
    try:
        app(prog_name="archclust")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
