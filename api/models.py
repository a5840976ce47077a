"""The networks that the installed nodes run."""

from cleanplate.engine.inference.declared import DeclaredModel
from cleanplate.plugins.discovery import node_types


def declared_models() -> dict[str, DeclaredModel]:
    """By name. Nothing is loaded until one is used."""
    return {name: model for node in node_types().values() for name, model in node.models.items()}
