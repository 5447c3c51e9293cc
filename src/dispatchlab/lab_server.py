"""An extension of the Jupyter server, which saves each widget in a form that can be reopened.

A live widget's output only points at an object in the kernel. JupyterLab prefers that pointer to
the HTML beside it, and shows "model not found" once the kernel has gone.
"""

import re
from typing import Any

WIDGET_TYPE = "application/vnd.jupyter.widget-view+json"
SAVED_NOTE = (
    '<p class="dl dl-saved"><i>Saved from an earlier run, so it may be out of date. '
    "Run this cell again to bring it up to date.</i></p>"
)
_OURS = re.compile(r"<style>\.dl\{.*?</style>", re.DOTALL)


def as_saved(notebook: dict[str, Any]) -> None:
    """Leave each of our widgets in a notebook with its static form, which says that it is old."""
    for cell in notebook.get("cells", ()):
        if isinstance(cell.get("outputs"), list):
            cell["outputs"] = [output for output in cell["outputs"] if not _is_a_notice(output)]
            for output in cell["outputs"]:
                _make_static(output)


def _is_a_notice(output: Any) -> bool:
    """Say whether this is the notice that a check is running, or what is left of it."""
    data = output.get("data") if isinstance(output, dict) else None
    return data in ({"text/plain": ""}, {"text/plain": []}) or "@keyframes dl-wait" in _html(output)


def _make_static(output: Any) -> None:
    html = _html(output)
    styles = _OURS.match(html)
    if styles and output["data"].pop(WIDGET_TYPE, None) is not None:
        output["data"]["text/html"] = styles[0] + SAVED_NOTE + html[styles.end() :]


def _html(output: Any) -> str:
    data = output.get("data") if isinstance(output, dict) else None
    html = data.get("text/html", "") if isinstance(data, dict) else ""
    return "".join(map(str, html)) if isinstance(html, list) else str(html)


def _before_saving(model: dict[str, Any], **_: Any) -> None:
    if model.get("type") == "notebook" and isinstance(model.get("content"), dict):
        as_saved(model["content"])


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    """Do nothing yet. Another extension, such as jupytext, may still replace the manager."""


async def _start_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(_before_saving)
