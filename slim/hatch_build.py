"""The build hook that gives dispatchlab-slim its parts of Dispatch Lab's source."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PARTS = (
    "__init__.py", "__main__.py", "py.typed", "pytest_plugin.py",
    "documents.py", "errors.py", "interrupting.py", "transcript.py", "wording.py",
    "agent", "evals", "shop", "sim",
    "cli/__init__.py", "cli/eval_run.py", "cli/evals.py", "cli/logs.py", "cli/progress.py",
    "cli/simulator.py",
    "widgets/__init__.py", "widgets/diagram.py", "widgets/eval_board.py", "widgets/log_page.py",
    "widgets/rendering.py", "widgets/stepper.py", "widgets/templates", "widgets/view.py",
)  # fmt: skip


class SharedSource(BuildHookInterface):
    """The hook that adds the parts, from the checkout or from the copy in a source archive."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        here = Path(self.root)
        root = here if (here / "src").is_dir() else here.parent
        is_wheel = self.target_name == "wheel"
        package = "dispatchlab" if is_wheel else "src/dispatchlab"
        for part in PARTS:
            build_data["force_include"][str(root / "src/dispatchlab" / part)] = f"{package}/{part}"
