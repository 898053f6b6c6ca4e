"""Starts Streamlit on the dashboard, wherever gssl is installed."""

import socket

from gssl.store.paths import APP

_EVERY_INTERFACE = ("0.0.0.0", "::")


def serve(port: int | None, host: str | None) -> None:
    from streamlit.web import cli

    flags = [f"--server.port={port}"] if port else []
    if host:
        names = ["localhost", "127.0.0.1", host]
        if host in _EVERY_INTERFACE:
            names = ["localhost", socket.gethostname(), f"{socket.gethostname()}.local", *_own_addresses()]
            # Streamlit's welcome message would ask an outside service for this machine's address.
            flags.append("--logger.hideWelcomeMessage=true")
            print(f"gssl is open to your network, on port {port or 8501} of: {', '.join(names)}", flush=True)
        flags += [f"--server.address={host}", *(f"--server.allowedHosts={name}" for name in names)]
    cli.main(["run", str(APP / "app.py"), *flags], prog_name="streamlit")


def _own_addresses() -> list[str]:
    import psutil

    addresses = (address for interface in psutil.net_if_addrs().values() for address in interface)
    return [address.address for address in addresses if address.family == socket.AF_INET]
