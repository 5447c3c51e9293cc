"""What simulated students hand in, as each platform names it."""

import io
import json
import zipfile

from support.notebooks import write


def as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return packed.getvalue()


def bundle(student, day, files):
    manifest = {"format": "dispatchlab.bundle/1", "student": student, "created": f"{day}T12:00:00Z"}
    return zipped({"dispatchlab-bundle.json": manifest, **files})


def download(folder, files):
    for name, content in files.items():
        write(folder / name, content)
    return folder


def moodle(name, participant):
    return f"{name}_{participant}_assignsubmission_file/work.ipynb"


def blackboard(username, day, time="12-00-00"):
    return f"Week's work_{username}_attempt_{day}-{time}_work.ipynb"


def worksheet(*rows, most=4):
    """A Moodle worksheet, from each row's participant, name, email and perhaps group and comment."""
    lines = [
        "Identifier,Full name,Email address,Group,Feedback comments,Grade,Maximum Grade,Last modified (grade)"
    ]
    for participant, *cells in rows:
        cells += [""] * (4 - len(cells))
        lines.append(f"Participant {participant},{','.join(cells)},,{most}.00,-")
    return "\n".join(lines) + "\n"
