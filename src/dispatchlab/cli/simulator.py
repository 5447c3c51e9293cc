"""`dispatchlab serve` and `dispatchlab view`."""

import contextlib
import signal
import time
from pathlib import Path
from typing import Annotated

import typer

from dispatchlab.documents import write_atomically
from dispatchlab.errors import InputError

app = typer.Typer()


@app.command(rich_help_panel="At work")
def serve(
    fixtures: Annotated[Path, typer.Argument(help="A YAML or JSON file, or a folder of them.")],
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8400,
    fault: Annotated[list[str] | None, typer.Option(help="A kind of fault to inject.")] = None,
    fault_rate: Annotated[float, typer.Option(help="The share of requests to spoil.")] = 0.2,
    seed: Annotated[int, typer.Option(help="Decides which requests are spoilt.")] = 0,
) -> None:
    """Serve the simulator on 127.0.0.1 until interrupted."""
    from dispatchlab.sim import RandomFaults, Simulator

    faults = RandomFaults(fault, fault_rate, seed) if fault else None
    simulator = Simulator.from_fixtures(fixtures, faults=faults)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with simulator.serve(port) as url, contextlib.suppress(KeyboardInterrupt):
        print(f"OpenAI base URL:    {url}/v1\nAnthropic base URL: {url}")
        print(f"Journal:            {url}/journal", flush=True)
        while True:
            time.sleep(60)


@app.command(rich_help_panel="At work")
def view(
    transcript: Annotated[Path, typer.Argument(help="A saved conversation, as JSON.")],
    html: Annotated[Path, typer.Option(help="The page to write.")],
) -> None:
    """Turn a saved conversation into a stepper page. Exits with 1 if it breaks a rule."""
    from dispatchlab.sim.saved import read_conversation
    from dispatchlab.widgets.stepper import Stepper

    if html.resolve() == transcript.resolve():
        raise InputError("--html names the conversation itself. Choose another file.")
    conversation = read_conversation(transcript)
    write_atomically(html, Stepper(conversation).page(transcript.name))
    broken = [step.text for step in conversation.steps if step.kind == "rejected"]
    print(*broken, f"Wrote {html}. Broken rules: {len(broken)}.", sep="\n")
    raise typer.Exit(1 if broken else 0)
