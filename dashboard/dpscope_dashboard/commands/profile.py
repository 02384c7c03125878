"""`dpscope profile`: from records where they live to a small file that can be shared."""

import contextlib
import dataclasses
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

import dpscope
from dpscope import Records, SourceProfile
from dpscope.core.parameters import CONFIDENCE, SEED, SPACE
from dpscope.core.progress import Progress
from dpscope.reconstruction.backbone import MEGABYTES, download_weights
from dpscope.reconstruction.column_risks import summary_of
from dpscope.reconstruction.floor import floor_at
from dpscope.reconstruction.spaces import as_records
from dpscope.records.table_cells import table_in
from dpscope_dashboard.answers.floor_statements import records_used
from dpscope_dashboard.commands.tables import TableFlags, roles_text, table_options
from dpscope_dashboard.scenario.region import Region
from dpscope_dashboard.scenario.rules import REGION
from dpscope_dashboard.text.rounding import down, percent_down

if TYPE_CHECKING:
    from dpscope.records.table import Table

TICKS = 1000
_ABOUT_COLUMNS = (
    "It answers for each column too, so it holds their names and exact counts, and is not itself "
    "private."
)
_RAW_UNITS = " Its floor is in raw units. For one on whole rows, give --space table."


@click.command()
@click.argument("path", required=False)
@click.option("--output", "-o", type=Path, help="The file to write. By default, NAME-profile.json.")
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@click.option(
    "--space",
    type=click.Choice(list(SPACE.options)),
    default="pixel",
    show_default=True,
    help="Of a table or of features, pixel means raw features. For whole rows, give table.",
)
@click.option("--region", type=REGION.parse, metavar="L:T:R:B", help=REGION.help)
@click.option("--folder", metavar="NAME", help="Read only the folders of this name.")
@table_options(without=["table", "column", "covers_people"])
@click.option(
    "--confidence", type=CONFIDENCE.parse, metavar="NUMBER", default="0.95", show_default=True
)
@click.option("--seed", type=SEED.parse, metavar="NUMBER", default="0", help=SEED.help)
@click.option("--device", help="A torch device. By default CUDA if present, and else the CPU.")
@click.option("--lpips-weights", metavar="FILE", help="torchvision's AlexNet weights.")
@click.option("--download-weights", "download", is_flag=True, help=f"Fetch them ({MEGABYTES} MB).")
def profile(
    *,
    path: str | None,
    output: Path | None,
    force: bool,
    space: str,
    region: Region | None,
    folder: str | None,
    confidence: float,
    seed: float,
    device: str | None,
    lpips_weights: str | None,
    download: bool,
    **flags: Any,
) -> None:
    """Profile the images, arrays or table at PATH, for answers about your own data."""
    if path is None and not download:
        raise click.UsageError("Name a file or a folder of records.")
    try:
        if download:
            with _progress("Downloading") as progress:
                click.echo(f"Saved the weights as {download_weights(progress)}")
        if path is None:
            return
        output = _free(
            output or Path(f"{Path(path).resolve().name.split('.')[0]}-profile.json"), force
        )
        asked = TableFlags(**flags)
        records = _read(path, asked, folder, space)
        click.echo("\n".join(records.notes))
        if (table := table_in(records)) is not None:
            click.echo(roles_text(table))
        if asked.tolerance:  # Refuse a wrong one before the work.
            summary_of(records).with_tolerances(dict(asked.tolerance))
        mask = None
        if region:
            if not (isinstance(records, Records) and records.are_images):
                raise ValueError("--region needs images, and these records are features.")
            mask = region.mask(*records.values.shape[1:3])
        with _progress("Profiling") as progress:
            found = dpscope.profile_source(
                records,
                space=space,
                region=mask,
                sensitive=asked.sensitive,
                confidence=confidence,
                seed=int(seed),
                lpips_weights=lpips_weights,
                device=device,
                progress=progress,
                on_stage=_say_so_far,
            )
        if found.table and asked.tolerance:
            summary = found.table.with_tolerances(dict(asked.tolerance))
            found = dataclasses.replace(found, table=summary)
        found.save(output)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    except OSError as error:
        raise click.ClickException(f"Cannot write {output}: {error.strerror}.") from None
    if used := records_used(found):
        click.echo(used)
    click.echo(
        "If its records are independent, "
        f"the sample certifies {down(found.entropy)} nats of uncertainty, and a floor of up to "
        f"{percent_down(floor_at(found, 0).relative_error)} of a blind guess’s error.\n"
        f"Saved {output}. Give it to `dpscope report --profile`, or upload it in the dashboard."
    )
    if found.table:
        click.echo(_ABOUT_COLUMNS + (_RAW_UNITS if found.space == "features" else ""))


def _say_so_far(profile: SourceProfile) -> None:
    if profile.unused_records:
        floor = percent_down(floor_at(profile, 0).relative_error)
        click.echo(f"\nFrom {profile.sample_size:,} records, a floor of up to {floor}.", err=True)


def _read(path: str, asked: TableFlags, folder: str | None, space: str) -> "Records | Table":
    """Features are as `load_records` reads them, unless a role is overruled."""
    if space == "table":
        return asked.load(path)
    if asked.role:
        return cast(Records, as_records(asked.load(path)))
    return dpscope.load_records(
        path, label_column=asked.label_column, sheet=asked.sheet, folder=folder
    )


def _free(output: Path, force: bool) -> Path:
    """Refuse before the work, not after it."""
    if output.is_dir() or not os.access(output.parent, os.W_OK) or not output.parent.is_dir():
        raise ValueError(f"--output must be a file in a writable folder, got {str(output)!r}.")
    if output.exists() and not force:
        raise ValueError(f"{output} exists. Name another --output, or give --force.")
    return output


@contextlib.contextmanager
def _progress(label: str) -> Iterator[Progress]:
    with click.progressbar(length=TICKS, label=label, file=sys.stderr) as bar:
        yield lambda share: bar.update(round(TICKS * share) - bar.pos)
