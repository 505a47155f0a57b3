"""The `archclust` command, built from the table of options. Analysis is imported only when run."""

import gc
import sys
import warnings
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from inspect import Parameter, Signature
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from archclust import __version__, options
from archclust.errors import InputError
from archclust.notes import DataWarning
from archclust.options import Option

_PLAIN: dict[str, Any] = {"no_args_is_help": True, "rich_markup_mode": None}
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, **_PLAIN)
qgis = typer.Typer(help="Install or package the QGIS plugin.", **_PLAIN)


def _load(name: str) -> Any:
    return resolve_name(f"archclust.cli.{name}")


def _while_compiling(threads: int | None) -> AbstractContextManager[None]:
    from archclust.core.head_start import head_start

    return head_start(threads)


def _command(
    name: str, job: str, output: str | None, help: str, *groups: Mapping[str, Option]
) -> None:
    """Add a command that passes its input, its output and the options given to `job`."""
    table = {key: option for group in groups for key, option in group.items()}

    class WithChoices(TyperCommand):
        def format_help(self, context: Any, formatter: Any) -> None:
            for parameter in self.params:
                if (option := table.get(parameter.name or "")) and option.table:
                    vars(parameter)["help"] = f"{option.help} [{', '.join(option.choices)}]"
            super().format_help(context, formatter)

    def call(**values: Any) -> None:
        given = {key: value for key, value in values.items() if value not in (None, [])}
        with _while_compiling(values.get("threads")) if name == "run" else nullcontext():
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
        names = ["--k", "-k"] if key == "k" else [f"--{key.replace('_', '-')}"]
        default = False if option.form.type is bool else None
        declared = typer.Option(
            default, *names, metavar=option.form.metavar, help=option.help, show_default=False
        )
        parameters.append(parameter(key, option.form.type, declared))
    vars(call)["__signature__"] = Signature(parameters)
    call.__annotations__ = {item.name: item.annotation for item in parameters}
    app.command(name, help=help, cls=WithChoices)(call)


def _only(*names: str) -> dict[str, Option]:
    return {name: options.OPTIONS[name] for name in names}


_TABLE = (options.READING, options.JOINING, options.SELECTING)
_BIPLOT = _only("ordination", "axes", "ellipses")
_PLAN = _only("backdrop", "borders", "label", "grid_unit", "no_north_arrow")
_REPORT = _only("title", "source", "figures", "overwrite")
_command(
    "run",
    "run:run",
    "DIR",
    "Cluster and test a table, and write its layers, map and report.",
    options.VARIABLES,
    options.METHOD,
    options.EACH,
    options.COMPARING,
    options.SPATIAL,
    options.EVIDENCE,
    *_TABLE,
    options.OUTPUT,
    options.DRAWING,
)
_command("inspect", "inspecting:inspect", None, "Show how a file is read.", options.READING)
_command(
    "distances",
    "tools:distances",
    "FILE",
    "Write the distance between each pair of rows.",
    options.VARIABLES,
    _only("id", "threads"),
    *_TABLE,
    _only("overwrite"),
)
_command(
    "assign",
    "tools:assign",
    "FILE",
    "Put new finds in the known groups of INPUT.",
    options.ASSIGNING,
    _only("by", "without", "kind", "transform", "metric", "missing", "below_detection"),
    _only("categorical", "angles"),
    options.READING,
    options.SELECTING,
    _only("elements"),
    _BIPLOT,
    _REPORT,
)
_command(
    "similarity",
    "tools:similarity",
    "DIR",
    "Write Brainerd-Robinson similarities and their probabilities.",
    _only("by", "missing"),
    {"replicates": Option(options.WHOLE, "The deals for each pair. By default 999.")},
    _only("seed"),
    *_TABLE,
    _only("figures", "overwrite"),
)
_command(
    "percolation",
    "tools:percolation",
    "DIR",
    "Follow clusters of sites over a range of radii.",
    options.PERCOLATING,
    {"radius": Option(options.REAL, "Also write the clusters at this radius, and their report.")},
    _only("min_size"),
    options.COMPARING,
    _only("no_test"),
    options.READING,
    options.SELECTING,
    options.OUTPUT,
    options.DRAWING,
)
_command(
    "hot-spots",
    "studies:hot_spots",
    "DIR",
    "Find where counts or densities are high or low (Gi*).",
    _only("column", "tolerance"),
    {"radius": Option(options.REAL, "Neighbors lie within this many metres or grid units.")},
    {"neighbors": Option(options.WHOLE, "Neighbors are this many nearest places.")},
    _only("permutations", "seed"),
    *_TABLE,
    _only("popup", "mask", "tiles"),
    _PLAN,
    _REPORT,
)
_command(
    "ripley",
    "studies:ripley",
    "DIR",
    "Ask at what distances finds cluster, or whether classes lie together.",
    _only("boundary", "radii"),
    {"category": Option(options.COLUMN, "The classes of the finds, for cross-K.")},
    {"replicates": Option(options.WHOLE, "The random patterns. By default 199.")},
    _only("classes", "seed", "threads"),
    options.READING,
    options.SELECTING,
    _REPORT,
)
_command(
    "permanova",
    "studies:permanova",
    "DIR",
    "Ask whether known groups differ.",
    _only("groups", "block", "permutations", "seed", "threads"),
    {name: option for name, option in options.VARIABLES.items() if name != "location_weight"},
    *_TABLE,
    _BIPLOT,
    _REPORT,
)
app.add_typer(qgis, name="qgis")


@app.command()
def sample(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Copy the simulated sample project into a folder."""
    copied = _load("samples:copy_samples")(folder)
    print(f"Copied {len(copied)} files of simulated data to {folder}.")


@qgis.command()
def install(
    profile: Annotated[str, typer.Option(help="The QGIS profile.")] = "default",
    folder: Annotated[Path | None, typer.Option(help="The profile's folder, if unusual.")] = None,
) -> None:
    """Put the plugin in your QGIS profile, set to run this archclust."""
    places = " and ".join(map(str, _load("qgis_setup:install")(profile, folder)))
    print(f"Installed in {places}. Restart QGIS.")


@qgis.command()
def package(
    output: Annotated[Path, typer.Option("-o", "--output")] = Path("archclust-qgis.zip"),
    overwrite: Annotated[bool, typer.Option("--overwrite")] = False,
) -> None:
    """Build the zip for QGIS's "Install from ZIP"."""
    print(f"Wrote {_load('qgis_setup:package')(output, overwrite=overwrite)}.")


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
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # Notes are printed.
            app(prog_name="archclust", windows_expand_args=False)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
