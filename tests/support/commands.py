import subprocess
import sys

COMMAND = [sys.executable, "-m", "dispatchlab"]


def dispatchlab(*arguments, status=0, **options):
    """Run the real command, and return all that it printed."""
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


def run(*command, **options):
    """Run any program, which must succeed, and return all that it printed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout + done.stderr
