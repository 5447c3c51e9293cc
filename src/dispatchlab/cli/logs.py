"""`dispatchlab view` and `dispatchlab convert`."""

import json
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from dispatchlab.documents import MAX_YAML_BYTES, write_atomically
from dispatchlab.errors import InputError, printable

T = TypeVar("T")

app = typer.Typer()

MAX_PRINTED = 50
Which = Annotated[int | None, typer.Option(min=1, help="Take only this one, counted from 1.")]


@app.command(rich_help_panel="At work")
def view(
    transcript: Annotated[Path, typer.Argument(help="A log or a saved conversation, as JSON.")],
    html: Annotated[Path, typer.Option(help="The page to write.")],
    conversation: Which = None,
) -> None:
    """Turn a log into a stepper page. Exits with 1 if a conversation in it breaks a rule."""
    from dispatchlab.sim.saved import read_transcripts
    from dispatchlab.widgets.log_page import LoggedConversation, log_page

    if html.resolve() == transcript.resolve():
        raise InputError("--html names the conversation itself. Choose another file.")
    chosen = _chosen(read_transcripts(transcript), conversation, transcript)
    logged = [LoggedConversation(number, place, steps) for number, (place, steps) in chosen]
    write_atomically(html, log_page(transcript.name, logged))
    broken = [
        printable(f"{each.title}: {text}" if each.place else text)
        for each in logged
        for text in each.broken
    ]
    if len(broken) > MAX_PRINTED:
        print(*broken[:MAX_PRINTED], f"… and {len(broken) - MAX_PRINTED:,} more.", sep="\n")
    elif broken:
        print(*broken, sep="\n")
    count = f" Conversations: {len(logged):,}." if len(logged) > 1 else ""
    print(f"Wrote {html}.{count} Broken rules: {len(broken)}.")
    raise typer.Exit(1 if broken else 0)


@app.command(rich_help_panel="At work")
def convert(
    log: Annotated[Path, typer.Argument(help="Any log that `view` opens.")],
    replay: Annotated[Path | None, typer.Option(help="Write a replay of one conversation.")] = None,
    cases: Annotated[Path | None, typer.Option(help="Write draft eval cases.")] = None,
    conversation: Which = None,
    redact: Annotated[list[str] | None, typer.Option(help="A JSON field to leave out.")] = None,
) -> None:
    """Turn a log into a replay for a regression test, and into draft eval cases."""
    from dispatchlab.evals.drafts import as_yaml, draft_case
    from dispatchlab.sim import redaction
    from dispatchlab.sim.logs.files import read_log
    from dispatchlab.sim.logs.replays import replay_of

    if not (replay or cases) or (replay and cases and replay.resolve() == cases.resolve()):
        raise InputError("Give --replay FILE, --cases FILE, or both with different files.")
    for path in filter(None, (replay, cases)):
        if path.exists():
            raise InputError(f"{path} exists, and may hold your edits. Move it, or name another.")
    chosen = _chosen(read_log(log), conversation, log)
    if replay and len(chosen) > 1:
        raise InputError(
            f"{log} holds {len(chosen):,} conversations, and a replay is of one. "
            "Add --conversation with its number, which `view` shows."
        )
    replays = {
        number: redaction.redact([{"request": replay_of(each)}], redact or (), set())[0]["request"]
        for number, each in chosen
    }
    for field in redact or ():
        if json.dumps(field).casefold()[1:-1] not in json.dumps(replays).casefold():
            raise InputError(f"{log} has no field {field!r} to redact. Nothing was written.")
    stem = log.name.partition(".")[0] or "log"
    drafts = [draft_case(f"{stem}-{n}", each["messages"]) for n, each in replays.items()]
    if not (drafts := [draft for draft in drafts if draft[0]["turns"]]):
        raise InputError(f"{log} has no message from a user, so there is nothing to play.")
    if cases:
        is_yaml = cases.suffix.lower() in (".yaml", ".yml")
        text = as_yaml(drafts) if is_yaml else json.dumps([case for case, _ in drafts], indent=1)
        if is_yaml and len(text.encode(errors="replace")) > MAX_YAML_BYTES:
            raise InputError(f"{cases} would be too large for YAML. Name a .json file instead.")
        write_atomically(cases, text)
        print(f"Wrote {cases}. Draft cases: {len(drafts):,}. Edit them before you trust them.")
    if replay:
        write_atomically(replay, json.dumps(*replays.values(), indent=1) + "\n")
        print(f"Wrote {replay}, for dispatchlab.sim.Replay.")


def _chosen(conversations: list[T], number: int | None, path: Path) -> list[tuple[int, T]]:
    numbered = list(enumerate(conversations, start=1))
    if number is None:
        return numbered
    if number > len(numbered):
        raise InputError(f"{path} has no conversation {number}. The last is {len(numbered)}.")
    return [numbered[number - 1]]
