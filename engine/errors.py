"""The exceptions that Cleanplate raises on purpose."""


class CleanplateError(Exception):
    """The root of them all. The message is written for the user."""


class GraphError(CleanplateError):
    """The graph or the request is wrong, so trying again cannot help."""


class NodeError(CleanplateError):
    """A node failed. The message starts with its name, and `__cause__` is what it raised."""

    def __init__(self, node: str, frame: int | None, cause: str) -> None:
        super().__init__(node, frame, cause)
        self.node, self.frame, self.cause = node, frame, cause

    def __str__(self) -> str:
        where = self.node if self.frame is None else f"{self.node}, frame {self.frame}"
        return f"{where}: {self.cause}"


class NodeRefusal(NodeError, GraphError):
    """A node found its parameters or inputs wrong only once the render had begun."""


class WorkerError(CleanplateError):
    """This machine lacks what the render needs. Another may have it."""


class Cancelled(CleanplateError):
    """The render was asked to stop."""
