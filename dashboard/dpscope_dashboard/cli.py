"""The `dpscope` command."""

import io
import sys
from collections.abc import Callable
from typing import Any

import click

import dpscope
from dpscope import parameters
from dpscope.parameters import Parameter
from dpscope_dashboard.answers import answer
from dpscope_dashboard.report import FORMATS
from dpscope_dashboard.rounding import setting
from dpscope_dashboard.scenario import PROFILE, Scenario

Command = Callable[..., None]


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _options(*declared: Parameter) -> Callable[[Command], Command]:
    """One flag for each parameter, read by the rule that the page uses."""

    def decorate(function: Command) -> Command:
        for parameter in reversed(declared):
            default = setting(getattr(Scenario(), parameter.name))
            function = click.option(
                _flag(parameter.name),
                type=parameter.parse,
                metavar="NUMBER",
                help=f"{parameter.help} The opening run has {default}.",
            )(function)
        return function

    return decorate


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(1, 65535), help="The port. By default, the first free from 8501."
)
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.version_option(dpscope.__version__, prog_name="dpscope")
@click.pass_context
def command(context: click.Context, host: str, port: int | None, no_browser: bool) -> None:
    """See what a DP-SGD configuration protects. With no command, start the dashboard."""
    if context.invoked_subcommand is None:
        if not host.strip():  # An empty address would listen on every interface.
            raise click.UsageError("--host must name an address, such as 127.0.0.1.")
        # Imported here, so that a report does not wait for Streamlit.
        from dpscope_dashboard.server import serve

        try:
            serve(host=host, port=port, open_browser=not no_browser)
        except OSError as error:
            raise click.ClickException(f"Cannot listen on {host}: {error.strerror}.") from None


@command.command()
@_options(
    parameters.SAMPLING_RATE,
    parameters.NOISE_MULTIPLIER,
    parameters.EPOCHS,
    parameters.STEPS,
    parameters.DELTA,
    parameters.DATASET_SIZE,
    parameters.BATCH_SIZE,
    parameters.TRAINING_ERROR,
)
@click.option(
    "--profile",
    default=Scenario().profile,
    show_default=True,
    metavar="NAME_OR_FILE",
    help="The data for the reconstruction floor: a bundled profile, or a saved one.",
)
@click.option(
    "--format", "form", type=click.Choice(list(FORMATS)), default="text", show_default=True
)
def report(form: str, profile: str, **flags: Any) -> None:
    """Print the five answers for a run. Settings left out are the opening run's."""
    given = {name: value for name, value in flags.items() if value is not None}
    for first, second in (("epochs", "steps"), ("sampling_rate", "batch_size")):
        if first in given and second in given:
            raise click.UsageError(f"Give {_flag(first)} or {_flag(second)}, not both.")
    if "batch_size" in given and "dataset_size" not in given:
        raise click.UsageError("--batch-size needs --dataset-size.")
    bundled = profile in PROFILE.options
    try:
        scenario = Scenario().changed(**given, **({"profile": profile} if bundled else {}))
        answers = answer(scenario, profile_file=None if bundled else profile)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    click.echo(FORMATS[form](answers))


def main() -> None:
    # The output has Greek letters, which a redirected stream's legacy encoding may lack.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    command(prog_name="dpscope")
