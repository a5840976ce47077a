"""`cleanplate nodes`."""

from typing import Annotated

from typer import Argument, Option


def nodes(
    name: Annotated[str | None, Argument(help="A node type to describe.")] = None,
    markdown: Annotated[bool, Option("--markdown", help="Print a reference page.")] = False,
) -> None:
    """List the installed node types, or describe one."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table

    from cleanplate.api import GraphError, describe_node, node_types, reference_page

    console = Console(markup=False, emoji=False, highlight=False)
    if markdown:
        print(reference_page([name] if name else node_types()), end="")
    elif name:
        node = describe_node(name)
        console.print(f"{node.name}: {node.text}")
        for part in node.tables:
            table = Table(*part.headings, box=SIMPLE_HEAD)
            for row in part.rows:
                table.add_row(*row)
            console.print(table)
    else:
        table = Table.grid(padding=(0, 2))
        for node in map(describe_node, node_types()):
            table.add_row(node.name, node.summary)
        console.print(table)
        if node_types().failures or node_types().conflicts:
            raise GraphError("the list is incomplete, for the reasons above")
