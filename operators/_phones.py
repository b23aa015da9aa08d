"""Which phone is chosen, what each is called, and where they are drawn in a timeline."""

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from ..errors import LipwrightError
from ..scene.properties import Take

if TYPE_CHECKING:
    from ..scene.takes import chart as charts

_SCROLLER_PIXELS, _MARKER_PIXELS, _RULER_PIXELS = 15, 42, 24
_LANE_PIXELS, _PHONE_PIXELS, _LEAST_PHONE_PIXELS = 15, 38, 17

SOUNDS = {
    "Closed": {"P": "p pop", "B": "b bob", "M": "m mum", "F": "f fan", "V": "v van"},
    "Open": {"AA": "ah father", "AE": "a cat", "AH": "uh cup", "AW": "ow cow", "AY": "eye my"}
    | {"HH": "h hat"},
    "Wide": {"EH": "eh bed", "EY": "ay day", "IH": "ih sit", "IY": "ee see", "Y": "y yes"}
    | {"ER": "er her"},
    "Round": {"AO": "aw law", "OW": "oh go", "OY": "oy boy", "UH": "u put", "UW": "oo boot"}
    | {"W": "w we"},
    "Teeth": {"S": "s so", "Z": "z zoo", "SH": "sh she", "ZH": "zh vision", "CH": "ch chin"}
    | {"JH": "j joy"},
    "Tongue": {"T": "t to", "D": "d do", "N": "n no", "L": "l low", "R": "r red", "TH": "th thin"}
    | {"DH": "th this", "K": "k key", "G": "g gap", "NG": "ng sing"},
}
"""Every phone, by how the mouth looks: how it is spelled, and a word that has it."""
_SOUNDS = {name: sound.split() for group in SOUNDS.values() for name, sound in group.items()}
SPELLINGS = {name: spelling for name, (spelling, _) in _SOUNDS.items()} | {"SIL": "rest"}
LABELS = {name: "{}, as in {}".format(*sound) for name, sound in _SOUNDS.items()} | {"SIL": "Rest"}
EVENT_LABELS = {
    "laugh": "Smiles, squints and bounces",
    "scream": "Holds the mouth wide, with the brows up",
    "effort": "Bares the teeth, as in a grunt or a hit",
    "gasp": "Opens quickly, with wide eyes",
    "sigh": "Lowers the lids and the head",
    "cry": "Draws the mouth down, and sobs",
    "cough": "Winces and jerks forward",
    "hum": "Keeps the lips shut",
}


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
    """The take's chart, or None if there is nothing to show.

    The take's notices tell of one that cannot be read.
    """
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
    """The band along the edge of a timeline: the phones, under as many other lanes as fit."""

    take: Take
    chart: "charts.Chart"
    view: Any
    lanes: dict[str, tuple[float, float]]
    """The bottom and the top of each of the chart's lanes that shows, in pixels."""

    @classmethod
    def of(cls, context: Any) -> "Band | None":
        from ..scene import versions

        scene, space = context.scene, context.space_data
        if not (take := panel_take(scene)):
            return None
        is_sequencer = space.type == "SEQUENCE_EDITOR"
        if is_sequencer and (versions.sequencer_scene(context) or scene) != scene:
            return None
        if not scene.lipwright_phones.shown or not (chart := readable_chart(take)):
            return None
        scale = context.preferences.system.ui_scale
        has_markers = space.show_markers and scene.timeline_markers
        below = _MARKER_PIXELS if has_markers else _SCROLLER_PIXELS
        top = context.region.height / scale - _RULER_PIXELS
        if not (
            heights := _heights(chart, top if top - below < _LEAST_PHONE_PIXELS else top - below)
        ):
            return None
        # The Sequencer's strips lie at the bottom, and must stay in reach.
        low = top - sum(heights.values())
        low, lanes = low if is_sequencer else min(low, below), {}
        for name, height in heights.items():
            lanes[name], low = (low * scale, (low + height) * scale), low + height
        return cls(take, chart, context.region.view2d, lanes)

    def frame_at(self, x: float) -> float:
        return float(self.view.region_to_view(x, 0)[0])

    def lane_at(self, y: float) -> str | None:
        return next((name for name, (low, high) in self.lanes.items() if low <= y < high), None)

    def entry_at(self, x: float, y: float) -> "charts.Entry | None":
        """A phone, an event or a word. An event that was removed lies among the words."""
        lane, frame = self.lane_at(y), self.frame_at(x)
        if lane == "words":
            return self.chart.words.at(frame) or self.chart.events.at(frame)
        return self.chart.at(frame) if lane == "phones" else None


def _heights(chart: "charts.Chart", room: float) -> dict[str, float]:
    """Each lane's height, from the bottom up.

    Where there is no room under the frame numbers, lanes are left out.
    """
    has_removed = any(not entry.strength for entry in chart.events.corrected)
    wanted = {
        "words": chart.words.entries or has_removed,
        "turns": chart.turns.entries,
        "directions": chart.directions.entries,
    }
    fitting = max(0, int((room - _LEAST_PHONE_PIXELS) // _LANE_PIXELS))
    others = dict.fromkeys([name for name, has in wanted.items() if has][:fitting], _LANE_PIXELS)
    phones = min(_PHONE_PIXELS, room - sum(others.values()))
    return {"phones": phones, **others} if phones >= _LEAST_PHONE_PIXELS / 2 else {}
