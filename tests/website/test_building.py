"""What `dispatchlab site` refuses, and the parts of it that need no download."""

import importlib.metadata
import json
import re
import shutil
import subprocess

import pytest

from dispatchlab.errors import InputError
from dispatchlab.lab_server import WIDGET_TYPE, as_saved
from dispatchlab.lessons.material import ROOT
from dispatchlab.website import contents, destination, downloads, jupyterlite, lesson_page
from dispatchlab.widgets.rendering import render, styles
from support.commands import dispatchlab
from support.notebooks import code, files_in, write


def built(folder, *names):
    for name in names:
        write(folder / name, name.encode())
    return folder


@pytest.mark.parametrize("name", ["notes.txt", "index.html", ".env", "lab/mine.html", ".git/HEAD", destination.RECORD])  # fmt: skip
def test_a_folder_that_holds_other_files_is_refused_and_left_alone(tmp_path, name):
    before = files_in(built(tmp_path, name))
    assert "holds files that are not part of a site" in dispatchlab("site", tmp_path, status=2)
    assert files_in(tmp_path) == before


def test_a_file_is_not_a_folder(tmp_path):
    assert "is a file" in dispatchlab("site", write(tmp_path / "www", b"mine"), status=2)


def test_a_second_build_replaces_the_first_and_keeps_what_publishing_added(tmp_path):
    site = tmp_path / "site"
    destination.publish(built(tmp_path / "first", "index.html", "old/deep/page.html"), site)
    built(site, "CNAME", ".git/HEAD")
    destination.publish(built(tmp_path / "second", "index.html", "old"), site)
    assert set(map(str, files_in(site))) == {"index.html", "old", "CNAME", ".git/HEAD", destination.RECORD}  # fmt: skip


def test_a_site_to_which_someone_added_a_file_or_a_link_is_refused(tmp_path):
    site, mine = tmp_path / "site", write(tmp_path / "mine.html", b"mine")
    destination.publish(first := built(tmp_path / "first", "index.html", "lab/index.html"), site)
    added = write(site / "lab" / "syllabus.pdf", b"mine")
    with pytest.raises(InputError, match=r"lab/syllabus\.pdf"):
        destination.publish(first, site)
    added.unlink()
    (site / "index.html").unlink()
    (site / "index.html").symlink_to(mine)
    with pytest.raises(InputError, match=r"index\.html"):
        destination.publish(first, site)
    assert mine.read_bytes() == b"mine"


def test_all_that_is_missing_is_named(monkeypatch):
    find = importlib.metadata.distributions
    monkeypatch.setattr(importlib.metadata, "distributions", lambda name: [] if name in ("furo", "myst-parser") else find(name=name))  # fmt: skip
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(InputError, match=r"(?s)furo, myst-parser\..*dispatchlab\[site\].*npm"):
        downloads.require_tools()


def test_a_folder_that_is_no_course_is_refused(tmp_path):
    papers = built(tmp_path / "papers", "a.txt")
    for course, reason in ((tmp_path / "nowhere", "There is no folder"), (papers, "has no released lesson")):  # fmt: skip
        assert reason in dispatchlab("site", tmp_path / "www", "--course", course, status=2)
    assert not (tmp_path / "www").exists()


@pytest.mark.parametrize(
    ("name", "source", "site", "reason"),
    [
        ("b.ipynb", "### BEGIN SOLUTION", "www", "still holds a solution"),
        ("a.ipynb.bak", "### BEGIN HIDDEN TESTS", "www", "still holds a solution"),
        ("old/export.py", "### BEGIN SOLUTION", "www", "still holds a solution"),
        (
            "wide.txt",
            "### BEGIN SOLUTION".encode("utf-16").decode("latin-1"),
            "www",
            "still holds a solution",
        ),
        ("q#2.ipynb", "", "www", "whose name holds #"),
        ("100%/data.csv", "", "www", "whose name holds %"),
        ("b.ipynb", "", "release/www", "would count as an assignment"),
    ],
)
def test_a_release_that_cannot_be_published_is_refused(tmp_path, name, source, site, reason):
    write(tmp_path / "release" / "a" / "a.ipynb", {"cells": []})
    write(tmp_path / "release" / "a" / name, source.encode("latin-1"))
    with pytest.raises(InputError, match=reason):
        contents.of_a_course(tmp_path, tmp_path / site)


def test_the_kernel_has_the_versions_of_the_desktop():
    def pins(text):
        return dict(re.findall(r"^([\w.-]+)==(\S+)", text, re.M))

    desktop = pins((ROOT / "requirements.txt").read_text())
    browser = pins(f"{downloads.WHEELS.read_text()}{downloads.MARKUPSAFE}")
    others = {name for name, version in browser.items() if desktop.get(name) != version}
    assert others == {"micropip", "numpy", "rpds-py"}


def test_code_and_output_stay_text_on_a_reading_page():
    source = 'print("""\n```\n<script>""")'
    outputs = {source: [{"output_type": "stream", "text": ["```\n<script>"]}]}
    page = lesson_page.as_myst({"cells": [code(source)]}, 'a "b"/c.ipynb', outputs, "../")
    assert f"````ipython3\n{source}\n````" in page
    assert "<pre>```\n&lt;script&gt;</pre>" in page
    assert 'href="../lab/index.html?path=a%20%22b%22/c.ipynb"' in page


def test_a_title_stays_text():
    notebook = {"cells": [{"cell_type": "markdown", "source": "# <b> [a] `a<b`"}]}
    assert lesson_page.as_myst(notebook, "a/a.ipynb", {}, "").startswith(
        "# \\<b\\> \\[a\\] `a<b`\n"
    )


@pytest.mark.slow
def test_the_page_saves_widgets_as_the_server_does(tmp_path):
    shown = [
        {"text/html": styles() + "<p>$& ours</p>", WIDGET_TYPE: {}, "text/plain": "ours"},
        {"text/html": "<p>theirs</p>", WIDGET_TYPE: {}},
        {"text/html": [styles(), "<p>static</p>"]},
        {"text/html": render("waiting.html", text="Wait")},
        {"text/plain": ""},
    ]
    outputs = [{"output_type": "stream", "text": ""}, *({"data": data} for data in shown)]
    notebook = {"cells": [code("", outputs=outputs), {"cell_type": "markdown"}]}
    script = (jupyterlite.SCRIPTS / "documents.js").read_text()
    write(tmp_path / "save.mjs", f"{script}\nconsole.log(JSON.stringify(asSaved({json.dumps(notebook)})))".encode())  # fmt: skip
    by_the_page = json.loads(subprocess.check_output(["node", tmp_path / "save.mjs"]))
    as_saved(notebook)
    assert by_the_page == notebook
    assert len(notebook["cells"][0]["outputs"]) == 4
