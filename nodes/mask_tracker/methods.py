"""The ways of tracking an object. Each loads its libraries only when it is used."""

from pathlib import Path
from typing import TYPE_CHECKING

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.values.matte import Matte
from cleanplate.nodes.mask_tracker.method import Clicks, ObjectMethod, Step
from cleanplate.nodes.mask_tracker.sam2.checkpoint import FILES
from cleanplate.nodes.mask_tracker.sighting import Sighting
from cleanplate.nodes.trained import stamp

if TYPE_CHECKING:
    from cleanplate.nodes.mask_tracker.sam2.network import Network
    from cleanplate.nodes.mask_tracker.view import View


class Sam2(ObjectMethod):
    model: str | Path
    stamps: tuple[tuple[int, int], ...] = ()

    @classmethod
    def in_folder(cls, folder: Path) -> Sam2:
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise CleanplateError(f"the model's folder {folder} has no {' or '.join(missing)}")
        return cls(model=folder, stamps=tuple(stamp(folder / name) for name in FILES))

    def from_mask(self, view: View, mask: Matte) -> Sighting:
        from cleanplate.nodes.mask_tracker.sam2.tracker import from_mask

        return from_mask(self._network(), view, mask)

    def from_clicks(self, view: View, clicks: Clicks) -> Sighting:
        from cleanplate.nodes.mask_tracker.sam2.tracker import from_clicks

        return from_clicks(self._network(), view, clicks)

    def follow(self, step: Step) -> Sighting:
        from cleanplate.nodes.mask_tracker.sam2.tracker import follow

        return follow(self._network(), step)

    def _network(self) -> Network:
        from cleanplate.nodes.mask_tracker.sam2.network import shared_network

        return shared_network(self.model, self.stamps)


class Flow(ObjectMethod):
    def from_mask(self, view: View, mask: Matte) -> Sighting:
        from cleanplate.nodes.mask_tracker.flow.tracker import from_mask

        return from_mask(view, mask)

    def from_clicks(self, view: View, clicks: Clicks) -> Sighting:
        from cleanplate.nodes.mask_tracker.flow.start import from_clicks

        return from_clicks(view, clicks)

    def follow(self, step: Step) -> Sighting:
        from cleanplate.nodes.mask_tracker.flow.tracker import follow

        return follow(step)
