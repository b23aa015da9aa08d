"""Which phone is chosen, and where the phones are drawn in a timeline."""

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from ..errors import LipwrightError
from ..scene.properties import Take

if TYPE_CHECKING:
    from ..scene.takes import chart as charts

_LANE_PIXELS, _SCROLLER_PIXELS, _MARKER_PIXELS, _RULER_PIXELS = 17, 15, 42, 29

EXAMPLES = {
    "Closed": {"P": "pop", "B": "bob", "M": "mum", "F": "fan", "V": "van", "SIL": "silence"},
    "Open": {"AA": "father", "AE": "cat", "AH": "cup", "AW": "cow", "AY": "my", "HH": "hat"},
    "Wide": {"EH": "bed", "EY": "day", "IH": "sit", "IY": "see", "Y": "yes", "ER": "her"},
    "Round": {"AO": "law", "OW": "go", "OY": "boy", "UH": "book", "UW": "boot", "W": "we"},
    "Teeth": {"S": "so", "Z": "zoo", "SH": "she", "ZH": "vision", "CH": "chin", "JH": "joy"},
    "Tongue": {"T": "to", "D": "do", "N": "no", "L": "low", "R": "red", "TH": "thin"}
    | {"DH": "this", "K": "key", "G": "gap", "NG": "sing"},
}
"""Every phone, by how the mouth looks, with a word that has it."""
LABELS = {name: f"{name}  {word}" for group in EXAMPLES.values() for name, word in group.items()}


class Choice:
    """The phone under the playhead, or one that was clicked, since some lie between two frames."""

    _clicked: ClassVar[tuple[int, float] | None] = None

    @classmethod
    def frame(cls, scene: Any) -> float:
        if cls._clicked and cls._clicked[0] == scene.frame_current:
            return cls._clicked[1]
        return float(scene.frame_current)

    @classmethod
    def keep(cls, scene: Any, frame: float) -> None:
        cls._clicked = scene.frame_current, frame

    @classmethod
    def go_to(cls, scene: Any, frame: float) -> None:
        scene.frame_current = round(frame)
        cls.keep(scene, frame)


def readable_chart(take: Take | None) -> "charts.Chart | None":
    """None where there is nothing to show. The take's notices tell of one that cannot be read."""
    from ..scene.takes import chart as charts

    try:
        return charts.chart_of(take) if take and take.lines else None
    except LipwrightError:
        return None


def panel_take(scene: Any) -> Take | None:
    """Every timeline asks, and must import nothing for a scene with no takes."""
    from ..scene.takes import takes

    return takes.find_take(scene, scene.lipwright.character) if scene.lipwright.takes else None


class Band(NamedTuple):
    """Along an edge of a timeline's region: a lane of phones, under one of words."""

    take: Take
    chart: "charts.Chart"
    view: Any
    bottom: float
    lane_height: float

    @classmethod
    def of(cls, context: Any) -> "Band | None":
        from ..scene import versions

        scene, space = context.scene, context.space_data
        if not (take := panel_take(scene)):
            return None
        if (
            space.type == "SEQUENCE_EDITOR"
            and (versions.sequencer_scene(context) or scene) != scene
        ):
            return None
        if not scene.lipwright_phones.shown or not (chart := readable_chart(take)):
            return None
        scale = context.preferences.system.ui_scale
        below = (
            _MARKER_PIXELS if space.show_markers and scene.timeline_markers else _SCROLLER_PIXELS
        )
        if space.type == "SEQUENCE_EDITOR":  # Its strips lie at the bottom, and must stay in reach.
            below = context.region.height / scale - _RULER_PIXELS - 2 * _LANE_PIXELS
        return cls(take, chart, context.region.view2d, below * scale, _LANE_PIXELS * scale)

    def frame_at(self, x: float) -> float:
        return float(self.view.region_to_view(x, 0)[0])

    def entry_at(self, x: float, y: float) -> "charts.Entry | None":
        lane = {0: self.chart.phones, 1: self.chart.words}.get(
            int((y - self.bottom) // self.lane_height)
        )
        return lane.at(self.frame_at(x)) if lane else None
