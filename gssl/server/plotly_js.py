"""Serves plotly.js from the installed `plotly` package, so that charts need no network."""

from pathlib import Path

import plotly
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

_FILE = Path(plotly.__file__).parent / "package_data" / "plotly.min.js"
_CACHE_FOR_A_YEAR = {"cache-control": "max-age=31536000, immutable"}


async def _serve(request: Request) -> FileResponse:
    return FileResponse(_FILE, media_type="text/javascript", headers=_CACHE_FOR_A_YEAR)


PLOTLY_ROUTE = Route(f"/gssl/plotly-{plotly.__version__}.min.js", _serve)
