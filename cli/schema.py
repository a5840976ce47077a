"""`cleanplate schema`."""

import json


def schema() -> None:
    """Print a JSON Schema of graph files, with every installed node type, for an editor."""
    from cleanplate.api import graph_schema

    print(json.dumps(graph_schema(), indent=2))
