"""Several commands share these arguments."""

from typing import Annotated

from typer import Argument, Option

AsJson = Annotated[bool, Option("--json", help="Print one JSON value.")]
GraphName = Annotated[
    str, Argument(metavar="GRAPH", help="A name from `gssl graphs`, such as cora or words:homophily=0.1.")
]
Replace = Annotated[bool, Option("--replace", help="Replace an earlier import of this name.")]
Share = Annotated[bool, Option("--share", help="Let visitors see it when the dashboard is open to others.")]
