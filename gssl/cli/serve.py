"""Starts Streamlit on the dashboard, wherever gssl is installed."""

import os
import socket
from typing import Annotated

import typer
from typer import Option

from gssl.cli.lessons import LessonFolder, warn

_EVERY_INTERFACE = ("0.0.0.0", "::")


def app(
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, the first free port from 8501.")] = None,
    host: Annotated[str | None, Option(help="Serve other machines at this address or name.")] = None,
    proxy: Annotated[str | None, Option(metavar="NAME", help="Serve others through a proxy of this host name.")] = None,
    password: Annotated[bool, Option("--password", help="Ask for a password that visitors must give.")] = False,
    max_epochs: Annotated[int | None, Option(min=0, help="For visitors: epochs in a run.  [default: 1000]")] = None,
    max_minutes: Annotated[
        float | None, Option(min=0, help="For visitors: a run's estimated time.  [default: 5]")
    ] = None,
    max_seconds: Annotated[
        float | None, Option(min=1, help="For visitors: the time of any other job.  [default: 120]")
    ] = None,
    max_memory: Annotated[float | None, Option(min=1, help="For visitors: a job's memory in GB.  [default: 4]")] = None,
    max_nodes: Annotated[int | None, Option(min=1, help="For visitors: nodes in a graph.  [default: 25000]")] = None,
    max_queued: Annotated[int | None, Option(min=1, help="For each visitor: waiting jobs.  [default: 60]")] = None,
    lessons: LessonFolder = None,
) -> None:
    """Open the dashboard."""
    if lessons:
        from gssl.views.lessons.reading import FOLDER_VARIABLE, read_course

        for slip in read_course(lessons).slips.values():
            warn(slip)
        os.environ[FOLDER_VARIABLE] = str(lessons.absolute())
    limits = {"EPOCHS": max_epochs, "MINUTES": max_minutes, "NODES": max_nodes, "QUEUED": max_queued}
    limits |= {"SECONDS": max_seconds, "MEMORY": max_memory}
    os.environ.update({f"GSSL_MAX_{name}": str(value) for name, value in limits.items() if value is not None})
    if password:
        os.environ["GSSL_PASSWORD"] = typer.prompt("Password for visitors", hide_input=True)

    from streamlit.web import cli

    from gssl.store.paths import APP

    flags = [f"--server.port={port}"] if port else []
    names = _host_names(host, proxy)
    if host in _EVERY_INTERFACE:
        # Streamlit's welcome message would ask an outside service for this machine's address.
        flags.append("--logger.hideWelcomeMessage=true")
        print(f"gssl is open to your network, on port {port or 8501} of: {', '.join(names)}", flush=True)
    if host or proxy:
        flags += [f"--server.address={host or '127.0.0.1'}", *(f"--server.allowedHosts={name}" for name in names)]
    cli.main(["run", str(APP / "app.py"), *flags], prog_name="streamlit")


def _host_names(host: str | None, proxy: str | None) -> list[str]:
    """Returns the names under which browsers may ask for the server."""
    if host in _EVERY_INTERFACE:
        import psutil

        addresses = (address for interface in psutil.net_if_addrs().values() for address in interface)
        own = [address.address for address in addresses if address.family == socket.AF_INET]
        names = ["localhost", socket.gethostname(), f"{socket.gethostname()}.local", *own, proxy]
    else:
        names = ["localhost", "127.0.0.1", host, proxy]
    return [name for name in names if name]
