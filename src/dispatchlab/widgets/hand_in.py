"""The buttons that make a bundle and restore one."""

import base64
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dispatchlab.errors import InputError
from dispatchlab.transcript import JsonObject
from dispatchlab.widgets.rendering import render
from dispatchlab.widgets.view import View, note_html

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

        upload = ipywidgets.FileUpload(
            accept=".zip", description="Restore a bundle", layout={"width": "auto"}
        )
        result = ipywidgets.HTML()

        def show(action: Callable[[], str]) -> None:
            try:
                result.value = action()
            except (InputError, OSError) as error:
                result.value = note_html(f"✗ {error}")

        def make(fields: JsonObject) -> str:
            if fields["unsaved"]:
                raise InputError(
                    f"No bundle was made, because {', '.join(fields['unsaved'])} has unsaved "
                    "edits. Choose File > Save All, then press the button again."
                )
            path, contents = self._export(fields["student"])
            data = base64.b64encode(path.read_bytes()).decode()
            return render("download.html", name=path.name, data=data, contents=contents)

        def bring_in() -> str:
            # Cleared, so that the same file can be chosen again.
            file, upload.value = upload.value[0], ()
            return note_html("\n".join(self._restore(bytes(file.content), file.name)))

        upload.observe(lambda change: show(bring_in) if change.new else None, "value")
        row = [BundleForm(lambda fields: show(lambda: make(fields))), upload]
        warning = [ipywidgets.HTML(note_html(f"⚠ {self._warning}"))] if self._warning else []
        return [
            *warning,
            ipywidgets.HBox(row, layout={"flex_flow": "row wrap", "align_items": "flex-end"}),
            result,
        ]
