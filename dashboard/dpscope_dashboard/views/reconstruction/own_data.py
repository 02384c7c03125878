"""Uploading records or a profile, and saving a profile."""

from dpscope import Records
from dpscope.reconstruction.profile import profile_text
from dpscope.records.limits import MAX_INPUT_BYTES, MAX_RECORDS
from dpscope.records.messages import is_warning
from dpscope_dashboard.live.cards import panel
from dpscope_dashboard.live.controls import button, download_button, upload_button
from dpscope_dashboard.live.nodes import Child, Node, element
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.views import uploads
from dpscope_dashboard.views.waiting import stand_in
from dpscope_dashboard.wording.floor_statements import coverage
from dpscope_dashboard.work.answers import Answers
from dpscope_dashboard.work.data import with_data


def tab(answers: Answers) -> Node:
    desk = answers.scenario.desk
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
            "memory of the machine that runs dpscope, for this browser tab and its duplicates, and "
            "are never written to disk. To keep them where they are, run “dpscope profile PATH” "
            "there and upload only the profile.",
        ),
    )
    read = None
    if desk.upload:
        content = desk.upload.content
        if isinstance(content, Records):
            notes = content.notes
        else:
            notes = (f"Read a saved profile. {coverage(content)}".strip(), *content.warnings)
        lines = (element("p.warning" if is_warning(note) else "p.note", note) for note in notes)
        read = panel(
            f"What was read from {desk.upload.title}",
            *lines,
            element(
                "p.assumptions",
                "The run is still the one under “Training run”: set its sizes to yours.",
            ),
            tool=button("Forget it", action="forget"),
        )
    return element("div.column", offer, read, _saving(answers))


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


def _forget(scenario: Scenario) -> Scenario:
    upload = scenario.desk.upload
    scenario.desk.forget()
    return (
        with_data(scenario, Scenario.profile)
        if upload and upload.name == scenario.profile
        else scenario
    )


ACTIONS = {**uploads.ACTIONS, "forget": _forget}
