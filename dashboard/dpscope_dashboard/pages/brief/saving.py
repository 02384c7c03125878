"""The card that saves and opens a scenario file, and says what the file holds."""

from dpscope.core.documents import MAX_BYTES
from dpscope.core.parameters import SPACE
from dpscope_dashboard.pages.brief.settings import BriefState
from dpscope_dashboard.session.scenario_file import scenario_text
from dpscope_dashboard.ui.cards import panel
from dpscope_dashboard.ui.controls import coming_download, download_button, upload_button
from dpscope_dashboard.ui.nodes import Node, element

_LABEL, _NAME = "Save the scenario", "scenario.json"
_TOO_LARGE = (
    f"Your work is past a scenario file’s limit of {MAX_BYTES // 2**20} MiB. Save your mechanism "
    "on its own page and have it forgotten, or forget an upload."
)


def saving_card(state: BriefState) -> Node:
    answers = state.answers
    if answers.data.upload and answers.profile.unfinished:
        save, note = coming_download(_LABEL, _NAME), "The file waits for your data’s profile."
    elif len((text := scenario_text(state.choices, state.session)).encode()) > MAX_BYTES:
        save, note = element("span.detail", "Too large to save"), _TOO_LARGE
    else:
        save, note = download_button(_LABEL, _NAME, "application/json", text), _contents(state)
    return panel(
        "Save or open the scenario",
        element("div.switch", save, upload_button("Open a scenario")),
        element("p.assumptions", note, data_testid="file-contents"),
    )


def _contents(state: BriefState) -> str:
    uploads, work = state.session.uploads.values(), state.session.all_work
    held = ["every setting"]
    for upload in uploads:
        if spaces := ", ".join(SPACE.options[space] for space in upload.profiles):
            noun = "profiles" if len(upload.profiles) > 1 else "profile"
            held.append(f"the {noun} of {upload.title} ({spaces})")
    held += [each.description for each in work if each.description]
    lacked = [
        f"{upload.title}, which has no profile yet" for upload in uploads if not upload.profiles
    ]
    lacked += [each.left_out for each in work if each.left_out]
    answers = state.answers
    if answers.profile.result is None and (not answers.data.spaces or answers.data.upload):
        lacked.append(f"the profile that this brief needs, of {answers.data_name}")
    if any(each.table for upload in uploads for each in upload.profiles.values()):
        private = " A table’s profile names its columns and has exact counts: it is not private."
    else:
        private = ""
    missing = f" It leaves out {'; '.join(lacked)}." if lacked else ""
    return f"The file holds {'; '.join(held)}. It holds no record.{private}{missing}"
