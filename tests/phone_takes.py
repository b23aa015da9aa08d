"""A take in the folder that Live Link Face saves it in, acted by a Performance."""

import subprocess

from lipwright.motion.clips import MixedClip
from lipwright.motion.formats import live_link_csv
from lipwright.options.settings import Settings


def live_link_take(folder, sound, performance, sound_filter="anull"):
    """Its calibrated table. The raw one, like the log, is not a table of weights at all."""
    folder.mkdir(parents=True)
    table = folder / "Slate_1_iPhone_cal.csv"
    table.write_bytes(live_link_csv.encode(MixedClip(performance, 60, Settings())))
    for name in ("Slate_1_iPhone_raw.csv", "Slate_1_iPhone_neutral.csv", "frame_log.csv"):
        (folder / name).write_text("V,0,0,1000000000\n")
    for name in ("take.json", "video_metadata.json", "audio_metadata.json", "thumbnail.jpg"):
        (folder / name).write_text("{}")
    inputs = ["-f", "lavfi", "-i", "color=s=16x16:r=5", "-i", sound, "-af", sound_filter]
    coding = ["-shortest", "-c:v", "mjpeg", "-c:a", "pcm_s16le"]
    movie = folder / "Slate_1_iPhone.mov"
    subprocess.run(["ffmpeg", "-v", "error", *inputs, *coding, movie], check=True)
    return table
