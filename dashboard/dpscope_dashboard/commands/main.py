"""The `dpscope` command."""

import dataclasses
import io
import os
import re
import sys
from pathlib import Path
from typing import Any

import click

import dpscope
from dpscope.core import parameters
from dpscope.measures.claims import CLAIMED_EPSILON, Verdict
from dpscope.mechanisms.sampling.zcdp import RHO
from dpscope.reconstruction import backbone
from dpscope_dashboard.answers.assumptions import assumed
from dpscope_dashboard.answers.claims import Claim
from dpscope_dashboard.answers.statements import describe
from dpscope_dashboard.commands.check import checked, load_policy, require_stated
from dpscope_dashboard.commands.finished_run import run_options
from dpscope_dashboard.commands.flags import (
    ALL_TARGETS,
    RUN,
    as_usage_error,
    chosen,
    flag,
    format_option,
    given_in,
    options,
    profile_option,
    scenario_file,
    with_target,
)
from dpscope_dashboard.commands.plan import plan as plan_command
from dpscope_dashboard.commands.profile import profile as profile_command
from dpscope_dashboard.commands.report import FORMATS, paragraph, solution_as_json
from dpscope_dashboard.commands.tables import TableFlags, table_options
from dpscope_dashboard.pages.privacy import solving
from dpscope_dashboard.pages.privacy.settings import PrivacySettings
from dpscope_dashboard.scenario.mechanism_spec import MechanismSpec
from dpscope_dashboard.scenario.rules import BLIND_GUESS, TITLE

_SOLVED = {
    "noise": ("noise_multiplier",),
    "epochs": ("epochs", "steps"),
    "batch-size": ("batch_size", "sampling_rate"),
}
"""What can be solved for: the setting, and any other flag that would fix it."""


def _host_name(text: str) -> str:
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", text, re.ASCII):
        raise ValueError(f"it must be a bare name, with no scheme, port or *, got {text!r}.")
    return text


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(1, 65535), help="The port. By default, the first free from 8501."
)
@click.option(
    "--allow-host",
    type=_host_name,
    metavar="NAME",
    multiple=True,
    help="A further name by which viewers reach it, such as that of a proxy. Repeat for more.",
)
@click.option(
    "--workers",
    type=click.IntRange(0, 256),
    help="Processes that draw pages for many viewers at once. By default, one a core, up to 8.",
)
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option(
    "--lpips-weights",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True),
    help="torchvision's AlexNet weights, for floors in LPIPS.",
)
@click.version_option(dpscope.__version__, prog_name="dpscope")
@click.pass_context
def command(
    context: click.Context,
    host: str,
    port: int | None,
    allow_host: tuple[str, ...],
    workers: int | None,
    no_browser: bool,
    lpips_weights: str | None,
) -> None:
    """See what a DP-SGD configuration protects. With no command, start the dashboard."""
    if lpips_weights:
        os.environ[backbone.VARIABLE] = lpips_weights
    if context.invoked_subcommand is None:
        if not host.strip():  # An empty address would listen on every interface.
            raise click.UsageError("--host must name an address, such as 127.0.0.1.")
        # Imported here, so that a report does not wait for Streamlit.
        from dpscope_dashboard.server.start import serve

        try:
            serve(
                host=host, port=port, open_browser=not no_browser, names=allow_host, workers=workers
            )
        except OSError as error:
            raise click.ClickException(f"Cannot listen on {host}: {error.strerror}.") from None


@command.command()
@options(*RUN, RHO, BLIND_GUESS, parameters.TRAINING_ERROR)
@run_options
@profile_option
@table_options(without=["column"])
@click.option("--title", type=TITLE.parse, metavar="TEXT", help=TITLE.help)
@click.option("--scenario", type=Path, metavar="FILE", help="Start from a saved scenario.")
@click.option(
    "--baseline",
    type=Path,
    metavar="FILE",
    help="A saved scenario whose run to compare with, under this run’s assumptions.",
)
@format_option(*FORMATS)
def report(
    form: str, profile: str | None, scenario: Path | None, baseline: Path | None, **flags: Any
) -> None:
    """Print the five answers for a run, or a brief. Settings left out are the opening run's."""
    with as_usage_error():
        table = TableFlags.taken_from(flags)
        given = given_in(flags, sized=scenario is not None)
        if baseline:
            saved = scenario_file(baseline).choices.scenario
            given["baseline"] = MechanismSpec((saved.as_part,))
        choices, answers = chosen(given, profile, scenario, table)
        if baseline and saved.assumptions != answers.scenario.assumptions:
            click.echo(
                "Warning: the baseline is accounted under this run’s assumptions, and not its "
                f"file’s ({assumed(saved)}).",
                err=True,
            )
        if not answers.record_refusal and answers.profile.error:
            raise answers.profile.error
        click.echo(FORMATS[form](answers, choices).removesuffix("\n"))


@command.command()
@options(dataclasses.replace(CLAIMED_EPSILON, name="epsilon"), *RUN, RHO)
@run_options
def claim(epsilon: float | None, **flags: Any) -> None:
    """Judge a claimed ε. The status is 0 if it holds, 1 if not, and 2 on bad input.

    No setting is taken from the opening run.
    """
    if epsilon is None or flags["delta"] is None:
        raise click.UsageError("Give the claimed --epsilon and --delta.")
    with as_usage_error():
        scenario = chosen(given := given_in(flags), None, None, TableFlags())[1].scenario
        require_stated(given, scenario)
        judged = Claim(scenario, epsilon)
        click.echo(
            "\n\n".join([f"DP-SGD with {describe(scenario)}", *map(paragraph, judged.statements)])
        )
    sys.exit(0 if judged.judgement.verdict is Verdict.HOLDS else 1)


@command.command()
@click.option("--policy", type=Path, metavar="FILE", help="The limits, as TOML.")
@options(*RUN, RHO)
@run_options
@profile_option
@table_options(without=["column", "sensitive", "tolerance"])
@click.option("--title", type=TITLE.parse, metavar="TEXT", help=TITLE.help)
@click.option("--scenario", type=Path, metavar="FILE", help="Start from a saved scenario.")
@format_option("text", "json")
def check(
    policy: Path | None, form: str, profile: str | None, scenario: Path | None, **flags: Any
) -> None:
    """Hold a run to a policy. The status is 0 if it meets it, 1 if not, and 2 on bad input.

    No setting is taken from the opening run.
    """
    if policy is None:
        raise click.UsageError("Give the --policy to check.")
    with as_usage_error():
        limits, table = load_policy(policy), TableFlags.taken_from(flags)
        given = given_in(flags, sized=scenario is not None)
        answers = chosen(given, profile, scenario, table)[1]
        if scenario is None:
            require_stated(given, answers.scenario, limits, has_data=bool(profile or table.table))
        text, is_met = checked(
            answers, limits, form, sized=bool(scenario or "dataset_size" in given)
        )
    click.echo(text)
    sys.exit(0 if is_met else 1)


@command.command()
@click.argument("solved", type=click.Choice(list(_SOLVED)), default="noise")
@options(*ALL_TARGETS.values(), *RUN)
@run_options
@profile_option
@table_options(without=["sensitive", "label_column"])
@format_option("text", "json")
def calibrate(solved: str, form: str, profile: str | None, **flags: Any) -> None:
    """Find the least noise (the default), most epochs or largest batch that meets one target.

    Other settings left out are the opening run's.
    """
    table = TableFlags.taken_from(flags)
    given = with_target(given_in(flags), table)
    for name in given.keys() & _SOLVED[solved]:
        raise click.UsageError(f"Leave out {flag(name)} when solving for {solved}.")
    if solved == "batch-size":
        if "steps" in given:
            raise click.UsageError("Give --epochs, not --steps, when solving for batch-size.")
        given["sampling_rate"] = 1  # A start that suits any dataset size.
    elif solved == "epochs":
        given["steps"] = 1
    given["solve_for"] = _SOLVED[solved][0]
    with as_usage_error():
        choices, answers = chosen(given, profile, None, table)
        solution = solving.solve(answers, asked := choices.of(PrivacySettings))
    text = paragraph(solving.statement(answers, solution))
    click.echo(text if form == "text" else solution_as_json(answers, asked, solution))


command.add_command(plan_command)
command.add_command(profile_command)


def main() -> None:
    # The output has Greek letters, which a redirected stream's legacy encoding may lack.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # torch's threads spin while they wait, which is ruinous beside a browser on a few cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    command(prog_name="dpscope")
