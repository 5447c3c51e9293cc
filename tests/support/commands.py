import subprocess
import sys

COMMAND = [sys.executable, "-m", "dispatchlab"]


def dispatchlab(*arguments, status=0, **options):
    """Run the real command, and return all that it printed."""
    command = [*COMMAND, *map(str, arguments)]
    run = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", **options
    )
    assert run.returncode == status, run.stdout + run.stderr
    assert "Traceback" not in run.stderr
    return run.stdout + run.stderr
