"""`cleanplate validate`."""

from cleanplate.cli.graph_file import Assignments, GraphFile, load


def validate(graph: GraphFile, assignments: Assignments = None) -> None:
    """Check a graph file, and list what it would write. Reads no pixels."""
    from cleanplate.api import describe_frames

    with load(graph, assignments).open() as session:
        for writer, frames in session.writes().items():
            print(f"{writer}: frames {describe_frames(frames)}")
    print(f"{graph} is valid")
