"""Uploading records or a profile, and saving a profile."""

from dpscope.reconstruction.profile import profile_text
from dpscope.records.limits import MAX_INPUT_BYTES, MAX_RECORDS
from dpscope.records.messages import is_warning
from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.answers.floor_statements import coverage
from dpscope_dashboard.pages.reconstruction.settings import ReconstructionState
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.session.upload import Upload
from dpscope_dashboard.ui.cards import panel
from dpscope_dashboard.ui.controls import button, download_button, upload_button
from dpscope_dashboard.ui.nodes import Child, Node, element
from dpscope_dashboard.ui.uploads import choose_data
from dpscope_dashboard.ui.waiting import stand_in


def tab(state: ReconstructionState) -> Node:
    answers = state.answers
    offer = panel(
        "Get a floor for your own data",
        element(
            "p.note",
            "PNG or JPEG images, as files, a folder or a zip; .npy, .npz or IDX arrays; a CSV or "
            "TSV table of features; or a saved profile. Use a random sample with one record a "
            "person, and do not rebalance it.",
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
    return element(
        "div.column",
        offer,
        _read(chosen) if chosen else None,
        _saving(answers),
        element("p.assumptions", unused) if others else None,
    )


def _read(upload: Upload) -> Node:
    if upload.records:
        notes = upload.records.notes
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
    if status.result is None:
        return stand_in("Profiling", status)
    return panel(
        f"The profile of {answers.data_name}",
        element(
            "p.note",
            "A small table of how uncertain these records are, with their warnings and the names "
            "of any columns left out. It holds no record, but it is not differentially private.",
        ),
        tool=download_button(
            "Save the profile", "profile.json", "application/json", profile_text(status.result)
        ),
    )


def _forget(state: ReconstructionState) -> ReconstructionState:
    if (upload := state.answers.data.upload) is None:
        return state
    state.session.forget(upload.name)
    return choose_data(state, Scenario.data)


ACTIONS = {"forget": _forget}
