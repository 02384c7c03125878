"""`dpscope profile`: from records where they live to a small file that can be shared."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import click

import dpscope
from dpscope.core.parameters import CONFIDENCE, SEED, SPACE
from dpscope.core.progress import Progress
from dpscope.reconstruction.backbone import MEGABYTES, download_weights
from dpscope.reconstruction.floor import floor_at
from dpscope_dashboard.scenario.region import Region
from dpscope_dashboard.scenario.rules import REGION
from dpscope_dashboard.text.rounding import down, percent_down

TICKS = 1000


@click.command()
@click.argument("path", required=False)
@click.option("--output", "-o", type=Path, help="The file to write. By default, NAME-profile.json.")
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@click.option("--space", type=click.Choice(list(SPACE.options)), default="pixel", show_default=True)
@click.option("--region", type=REGION.parse, metavar="L:T:R:B", help=REGION.help)
@click.option("--label-column", metavar="NAME", help="The column of a table that holds labels.")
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
    label_column: str | None,
    confidence: float,
    seed: float,
    device: str | None,
    lpips_weights: str | None,
    download: bool,
) -> None:
    """Profile the images, arrays or table at PATH, for a reconstruction floor on your own data."""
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
        records = dpscope.load_records(path, label_column=label_column)
        click.echo("\n".join(records.notes))
        if region and not records.are_images:
            raise ValueError("--region needs images, and these records are features.")
        with _progress("Profiling") as progress:
            found = dpscope.profile_source(
                records,
                space=space,
                region=region.mask(*records.values.shape[1:3]) if region else None,
                confidence=confidence,
                seed=int(seed),
                lpips_weights=lpips_weights,
                device=device,
                progress=progress,
            )
        found.save(output)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    except OSError as error:
        raise click.ClickException(f"Cannot write {output}: {error.strerror}.") from None
    click.echo(
        "If its records are independent, "
        f"the sample certifies {down(found.entropy)} nats of uncertainty, and a floor of up to "
        f"{percent_down(floor_at(found, 0).relative_error)} of a blind guess’s error.\n"
        f"Saved {output}. Give it to `dpscope report --profile`, or upload it in the dashboard."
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
