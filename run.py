"""Sets Dispatch Lab up in .venv and runs it. Needs only Python 3.11 or newer.

python3 run.py              opens the course in JupyterLab
python3 run.py test [ARGS]  runs the tests, with any arguments for pytest
python3 run.py live [ARGS]  runs `dispatchlab live`, with the optional packages that it needs
python3 run.py site DIR     builds the static site, with the optional packages that it needs
python3 run.py ARGS         runs `dispatchlab ARGS`
"""

# Old versions of Python must be able to read this file, so that they get a clear message.
import hashlib
import os
import subprocess
import sys

ROOT = os.path.dirname(os.path.abspath(__file__))
VENV = os.path.join(ROOT, ".venv")
PYTHON = os.path.join(VENV, "Scripts/python.exe" if os.name == "nt" else "bin/python")
# Each extra's list of requirements includes the first list, and the last includes them all.
LISTS = [
    "requirements.txt",
    "requirements-live.txt",
    "requirements-site.txt",
    "requirements-dev.txt",
]


def included_in(requirements):
    # type: (str) -> list[str]
    return [name for name in LISTS if requirements in (name, LISTS[-1]) or name == LISTS[0]]


def fingerprint(requirements):
    # type: (str) -> str
    digest = hashlib.sha256(os.fsencode(ROOT))
    for name in ["pyproject.toml"] + included_in(requirements):  # noqa: RUF005
        with open(os.path.join(ROOT, name), "rb") as file:
            digest.update(file.read())
    return digest.hexdigest()


def succeeds(*command, **options):
    # type: (str, int) -> bool
    try:
        return subprocess.call(command, cwd=ROOT, stderr=options.get("stderr")) == 0
    except OSError:
        return False


def stamp(requirements):
    # type: (str) -> str
    return os.path.join(VENV, "installed-" + fingerprint(requirements))


def is_set_up(requirements):
    # type: (str) -> bool
    return os.path.exists(stamp(requirements)) and os.path.exists(PYTHON)


def set_up_extra(purpose, requirements):
    # type: (str, str) -> None
    if is_set_up(requirements):
        return
    print(purpose + " needs the Python packages in " + requirements + ", from PyPI.")
    sys.stdout.flush()
    # A failed installation is redone in an emptied .venv. A lack of network must not lead there,
    # and cost the learner a course that works.
    trial = ("install", "--quiet", "--dry-run", "-r", requirements)
    if is_set_up("requirements.txt") and not succeeds(PYTHON, "-m", "pip", *trial):
        sys.stderr.write("pip could not get them: its reason is above. Check the network.\n")
        sys.exit(2)
    set_up(requirements)


def set_up(requirements):
    # type: (str) -> None
    if is_set_up(requirements):
        return
    print("Setting up .venv. The first time takes a few minutes.")
    sys.stdout.flush()
    busy = os.path.join(VENV, "installing")
    has_pip = succeeds(PYTHON, "-c", "import pip", stderr=subprocess.DEVNULL)
    # A killed pip can leave a package half written, yet listed as installed.
    if (os.path.exists(busy) or not has_pip) and not succeeds(
        sys.executable, "-m", "venv", "--clear", VENV
    ):
        sys.exit("Could not create .venv. On Debian or Ubuntu, install the python3-venv package.")
    open(busy, "w").close()
    if not succeeds(PYTHON, "-m", "pip", "install", "--quiet", "-r", requirements):
        sys.exit("Installing " + requirements + " failed: pip's reason is above. Run this again.")
    for name in os.listdir(VENV):
        if name.startswith("install"):
            os.remove(os.path.join(VENV, name))
    # Written last, so that an interrupted set-up is finished by the next run.
    for installed in included_in(requirements):
        open(stamp(installed), "w").close()


def main(arguments):
    # type: (list[str]) -> int
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Dispatch Lab needs Python 3.11 or newer. This is " + sys.version.split()[0] + ".")
    if not arguments or (
        arguments[0].startswith("-") and arguments[0] not in ("--help", "--version")
    ):
        arguments.insert(0, "start")
    options = {argument.partition("=")[0] for argument in arguments}
    if arguments[0] == "live" and options.isdisjoint({"--ollama", "--url", "--help"}):
        set_up_extra("The live model", "requirements-live.txt")
    elif arguments[0] == "site" and "--help" not in options:
        set_up_extra("Building a site", "requirements-site.txt")
    else:
        set_up("requirements-dev.txt" if arguments[0] == "test" else "requirements.txt")
    os.environ["PATH"] = os.path.dirname(PYTHON) + os.pathsep + os.environ.get("PATH", "")
    command = [PYTHON, "-m", "dispatchlab"]
    if arguments[0] == "test":
        os.chdir(ROOT)
        command, arguments = [PYTHON, "-m", "pytest", "-n", "auto"], arguments[1:]
    if os.name == "posix":
        os.execv(PYTHON, command + arguments)
    return subprocess.call(command + arguments)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run this again to go on.")
