"""The demo: a head, a line for it to speak, and a studio to film it in."""

from pathlib import Path

LINE = Path(__file__).with_name("line.flac")
