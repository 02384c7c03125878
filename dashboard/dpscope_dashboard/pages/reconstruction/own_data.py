"""Uploading records or a profile, what was read, and saving a profile."""

import dataclasses

from dpscope.core.parameters import Choice
from dpscope.reconstruction.columns.saved import kept_summary
from dpscope.reconstruction.profile import profile_text
from dpscope.records.limits import MAX_INPUT_BYTES, MAX_RECORDS
from dpscope.records.messages import is_warning
from dpscope_dashboard.answers.answers import PEOPLE_ADVICE, Answers
from dpscope_dashboard.answers.column_statements import short
from dpscope_dashboard.answers.floor_statements import coverage
from dpscope_dashboard.pages.reconstruction.settings import ReconstructionState
from dpscope_dashboard.pages.reconstruction.table_preview import preview
from dpscope_dashboard.scenario.columns import BY_KEY, key_of
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.session.upload import Upload
from dpscope_dashboard.ui.cards import panel
from dpscope_dashboard.ui.column_controls import people_panel
from dpscope_dashboard.ui.controls import button, download_button, menu, upload_button
from dpscope_dashboard.ui.nodes import Child, Node, element
from dpscope_dashboard.ui.page import AnyText, Field
from dpscope_dashboard.ui.uploads import choose_data
from dpscope_dashboard.ui.waiting import stand_in


def tab(state: ReconstructionState) -> Node:
    answers = state.answers
    offer = panel(
        "Get answers for your own data",
        element(
            "p.note",
            "A table as CSV, TSV, Excel, Parquet or JSON Lines; images such as PNG, JPEG or TIFF, "
            "as files, a folder or a zip; .npy, .npz or IDX arrays; or a saved profile. Use a "
            "random sample from a far larger population, and do not rebalance it. Drop copies of "
            "one person’s record, but keep different people’s equal records, or the floor can be "
            "too high. Only a table may repeat a person.",
        ),
        element(
            "div.switch",
            upload_button("Choose files"),
            upload_button("Choose a folder", folder=True),
        ),
        element(
            "p.assumptions",
            f"Up to {MAX_INPUT_BYTES // 2**30} GiB and {MAX_RECORDS:,} records. They stay in the "
            "memory of the machine that runs dpscope, for this browser tab and its duplicates, "
            "until it has been idle for an hour. They are never written to disk. To keep them "
            "where they are, run “dpscope profile PATH” there and upload only the profile.",
        ),
    )
    chosen = answers.data.upload
    others = [upload for upload in state.session.uploads.values() if upload is not chosen]
    unused = (
        f"Also here, in the Data menu: {', '.join(upload.title for upload in others)}. Choose one "
        "to see it or to have it forgotten."
    )
    read, columns = answers.data.read, answers.columns.result
    return element(
        "div.column",
        people_panel(columns) if columns else None,
        preview(state, read()) if read else offer,
        _read(state, chosen) if chosen else None,
        _saving(answers),
        offer if read else None,
        element("p.assumptions", unused) if others else None,
    )


def part_menu(upload: Upload | None) -> Child:
    """For a workbook's sheets, or for folders that hold the same names."""
    if upload is None or (parts := upload.parts) is None or not parts.names:
        return None
    names = {name: str(place) for place, name in enumerate(parts.names)}
    options = {place: short(name) for name, place in names.items()}
    if upload.part is None:
        options = {"all": "All of them"} | options
    listed = Choice(name="part", label=parts.kind.capitalize(), options=options)
    chooser = menu(listed, names.get(upload.part or "", "all"), name=listed.name)
    return element("label.field", element("b", listed.label), chooser)


def _read(state: ReconstructionState, upload: Upload) -> Node:
    if upload.table:
        every = upload.table.shaped(state.scenario).notes
        notes = tuple(note for note in every if PEOPLE_ADVICE not in note)
    elif upload.records:
        notes = upload.records.notes
    elif upload.first:
        notes = ("The images are being read. A random few of them came first.",)
    else:
        saved = (f"Read a saved profile. {coverage(each)}" for each in upload.profiles.values())
        notes = (*dict.fromkeys(map(str.strip, saved)), *upload.warnings)
    return panel(
        f"What was read from {upload.title}",
        *(element("p.warning" if is_warning(note) else "p.note", note) for note in notes),
        element(
            "p.assumptions",
            "The run is still the one under “Training run”: set its sizes to yours.",
        ),
        tool=button("Forget it", action="forget"),
    )


def _saving(answers: Answers) -> Child:
    status = answers.profile
    if status.result is None or status.is_early:
        return stand_in("Profiling", status)
    profile, held = status.result, "their warnings and the names of any columns left out"
    if profile.table and (columns := answers.columns.result):
        profile = dataclasses.replace(profile, table=kept_summary(columns.summary))
        held = (
            "their warnings, and what the columns’ answers need: names, exact counts, some rare "
            "values, and your tolerances and marks"
        )
    return panel(
        f"The profile of {answers.data_name}",
        element(
            "p.note",
            f"A small table of how uncertain these records are, with {held}. It holds no record, "
            "but it is not itself private: share it as you would any exact statistic.",
        ),
        tool=download_button(
            "Save the profile", "profile.json", "application/json", profile_text(profile)
        ),
    )


def _forget(state: ReconstructionState) -> ReconstructionState:
    if (upload := state.answers.data.upload) is None:
        return state
    state.session.forget(upload.name)
    if upload.table and all(each.title != upload.title for each in state.session.uploads.values()):
        gone = dict.fromkeys([key_of(upload.title), *upload.table.names])
        state = state.changed(**{name: state.choices[name].updated(gone) for name in BY_KEY})
    return choose_data(state, Scenario.data)


def _choose_part(state: ReconstructionState, place: str) -> ReconstructionState:
    """Each sheet or folder is an upload of its own, so none loses its roles or results."""
    upload = state.answers.data.upload
    names = dict(enumerate(upload.parts.names)) if upload and upload.parts else {}
    part = next((name for each, name in names.items() if str(each) == place), None)
    if upload is None or part is None:
        raise ValueError("The data that is now in use has no such sheet or folder.")
    here = (each for each in state.session.uploads.values() if each.parts is upload.parts)
    if (other := next((each for each in here if each.part == part), None)) is None:
        state.session.add(other := upload.other_part(part))
    return choose_data(state, other.name, is_new=state.settings.reconstruction_tab == "data")


ACTIONS = {"forget": _forget}
FIELDS = {"part": Field(AnyText(), _choose_part)}
