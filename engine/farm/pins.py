"""What every worker of a job must have the same."""

from collections.abc import Mapping
from importlib.metadata import version

from cleanplate.engine.cache.digest import content_digest, digest, model_digest
from cleanplate.engine.errors import WorkerError
from cleanplate.engine.media.colour import config_identity
from cleanplate.engine.schedule.session import Session
from cleanplate.engine.schedule.workspace import blame


def machine_pins() -> dict[str, str]:
    return {"the release": version("cleanplate"), "the colour config ($OCIO)": config_identity()}


def graph_pins(session: Session) -> dict[str, str]:
    """A plugin of another version shows in its nodes' versions or defaults."""
    pins = {}
    for name, site in session.sites.items():
        node, frames = site.node, site.domain
        with blame(name, None):
            passes = {key: declared.version for key, declared in node.passes().items()}
            if weights := [content_digest(path) for path in node.weights_read()]:
                pins[f"the weights of '{name}'"] = digest(weights)[:12]
        declared = model_digest(node, passes)[:12]
        pins[f"node '{name}'"] = f"{type(node).__name__} version {node.version} ({declared})"
        pins[f"the shot of '{name}'"] = f"{frames[0]}-{frames[-1]}" if frames else "a still"
    return pins


def require(pinned: Mapping[str, str], found: Mapping[str, str]) -> None:
    for what, here in found.items():
        if here != (wanted := pinned.get(what, "none")):
            raise WorkerError(f"this worker differs from the job in {what}: {here}, not {wanted}")
