"""Mouth cues as Rhubarb Lip Sync's XML."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..clips import Clip
from ._cue_spans import rhubarb_spans

SUFFIX = ".xml"


def encode(clip: Clip) -> bytes:
    spans, result = rhubarb_spans(clip), Element("rhubarbResult")
    metadata, cues = SubElement(result, "metadata"), SubElement(result, "mouthCues")
    SubElement(metadata, "soundFile")
    SubElement(metadata, "duration").text = f"{spans[-1].end:.2f}"
    for start, end, name in spans:
        SubElement(cues, "mouthCue", start=f"{start:.2f}", end=f"{end:.2f}").text = name
    indent(result)
    return tostring(result, "utf-8", xml_declaration=True)
