"""The buttons that make a bundle and restore one."""

import base64
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dispatchlab.errors import InputError
from dispatchlab.transcript import JsonObject
from dispatchlab.widgets.rendering import render
from dispatchlab.widgets.view import View, note_html

# The server takes a message of 10 MB, and a file grows by a third on its way.
MAX_UPLOAD_BYTES = 7 * 2**20
NOT_KEPT = (
    "You are on Binder, where your work is not kept. The machine is deleted after about ten idle "
    "minutes. Make a bundle and download it each time that you stop."
)


class HandIn(View):
    """A form that makes a bundle of the learner's work to download, or restores an uploaded one."""

    def __init__(
        self,
        export: Callable[[str], tuple[Path, list[str]]],
        restore: Callable[[bytes, str], list[str]],
        on_binder: bool,
    ) -> None:
        self._export = export
        self._restore = restore
        self._warning = NOT_KEPT if on_binder else ""

    def text(self) -> str:
        return f"{self._warning} Run this cell in JupyterLab to make or restore a bundle.".strip()

    def html(self) -> str:
        return note_html(self.text())

    def controls(self) -> list[Any]:
        import ipywidgets

        from dispatchlab.widgets.forms import BundleForm

        result = ipywidgets.HTML()

        def submit(fields: JsonObject) -> None:
            # An earlier bundle's link must not stand there as if it were the new one.
            result.value = note_html("Working on it…")
            try:
                result.value = self._answer(fields)
            except (InputError, OSError) as error:
                result.value = note_html(f"✗ {error}")

        warning = [ipywidgets.HTML(note_html(f"⚠ {self._warning}"))] if self._warning else []
        return [*warning, BundleForm(submit, most_bytes=MAX_UPLOAD_BYTES), result]

    def _answer(self, fields: JsonObject) -> str:
        """Restore the bundle that was chosen, or else make one, and say what was done."""
        if fields["unsaved"]:
            raise InputError(
                f"Nothing was done, because of unsaved edits in {', '.join(fields['unsaved'])}. "
                "Choose File > Save All, and then try again."
            )
        if (bundle := fields["bundle"]) is None:
            path, contents = self._export(fields["student"])
            data = base64.b64encode(path.read_bytes()).decode()
            return render("download.html", name=path.name, data=data, contents=contents)
        if bundle["content"] is None:
            raise InputError(
                f"{bundle['name']} is too large for this form. Upload it in the file browser, and "
                f"run: dispatchlab restore {bundle['name']}"
            )
        done = self._restore(base64.b64decode(bundle["content"]), bundle["name"])
        return note_html("\n".join(done))
