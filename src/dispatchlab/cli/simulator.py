"""`dispatchlab serve`."""

import contextlib
import signal
import time
from pathlib import Path
from typing import Annotated

import typer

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
