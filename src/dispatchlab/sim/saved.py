"""The reader for anything that `dispatchlab view` opens: one of our transcripts, or a log."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from dispatchlab.documents import explain, read_documents
from dispatchlab.errors import InputError
from dispatchlab.sim.logs.files import conversations_in
from dispatchlab.transcript import FORMAT, Step, Transcript


def read_transcripts(path: Path) -> list[tuple[str, Transcript]]:
    """Read each conversation in a file as a transcript, with its place in the file.

    Each rule that a conversation breaks becomes a step of the kind `rejected`.
    """
    documents = read_documents(path)
    data = documents[0][1]
    is_ours = isinstance(data, dict) and "steps" in data and "messages" not in data
    if len(documents) > 1 or not is_ours:
        return [(each.place, each.transcript()) for each in conversations_in(documents, path)]
    if data.get("format") != FORMAT:
        raise InputError(f"{path}: this version reads transcripts of the format {FORMAT}.")
    try:
        return [("", Transcript(TypeAdapter(list[Step]).validate_python(data["steps"])))]
    except ValidationError as error:
        raise InputError(f"{path}: steps{explain(error.errors()[0])}") from None


def read_conversation(path: Path) -> Transcript:
    """Read the first conversation in a file."""
    return read_transcripts(path)[0][1]
