"""How well the lips agree when one sound is saved in many forms.

python benchmarks/forms.py [SOUND]
"""

import runpy
import sys
import tempfile
from pathlib import Path

from lipwright.demo import LINE
from lipwright.options.settings import Settings
from lipwright.runtime.task import finish
from lipwright.runtime.worker import WORKER

if __name__ == "__main__":
    sound = Path(sys.argv[1]) if sys.argv[1:] else LINE
    made = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "audio_forms.py"))
    clean = finish(WORKER.perform(sound, Settings()))
    with tempfile.TemporaryDirectory() as folder:
        for name, options in made["FORMS"].items():
            path = made["convert"](sound, Path(folder, name), options)
            score, late_ms = made["agreement"](clean, finish(WORKER.perform(path, Settings())))
            print(f"{score:.3f} {late_ms:+5.1f} ms  {name}")
