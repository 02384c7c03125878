"""Recognising the files that dpscope writes for people, and never reads back."""

import re

from dpscope.records.messages import shortened
from dpscope_dashboard.session.upload import Files

_HEAD_BYTES = 2**15
_SIGNS = {
    rb'\s*\{\s*"format":\s*"dpscope-brief"': "the figures of an exported brief",
    rb'\s*\{\s*"format":\s*"dpscope-(report|calibration|plan|check)"': "the output of a command",
    rb'\s*\{\s*"format":\s*"dpscope-certificate"': "a certificate from the training lab",
    rb'\s*\{\s*"format":\s*"dpscope-talk"': "a talk, which opens on the Talks page",
    rb'<!doctype html><html lang="en" class="dp-handout"': "the handout of a talk",
    rb"(?s)<!doctype html>.*\.dp-live": "an exported brief",
    rb"# Privacy statement\s": "an exported privacy statement",
    rb"\W?title\b.*\bcaught_of_1000\b.*\bdpscope_version\b": "the figures of an exported brief",
}


def refuse_exports(files: Files) -> None:
    """Raise `ValueError`, which says what the file is, if the upload is one."""
    if len(files) != 1:
        return
    name, head = files[0][0], files[0][1][:_HEAD_BYTES].removeprefix(b"\xef\xbb\xbf")
    found = next((kind for sign, kind in _SIGNS.items() if re.match(sign, head)), None)
    if kind := "a set of slides" if name.lower().endswith(".pptx") else found:
        raise ValueError(
            f"{shortened(repr(name))} holds {kind}, and no scenario. The file to open is the one "
            "from “Save the scenario”, on the Brief page."
        )
