"""The worker's script: `python -I launch.py [PACKAGES]` runs this very copy of Lipwright."""

import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[:0] = [packages for packages in sys.argv[1:] if packages not in sys.path]
    root = Path(__file__).parents[1]
    spec = importlib.util.spec_from_file_location("lipwright", root / "__init__.py")
    assert spec is not None
    sys.modules["lipwright"] = importlib.util.module_from_spec(spec)
    importlib.import_module("lipwright.inference.worker.serve").main()
