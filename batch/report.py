"""The report of a batch: every line, with those that most need a look first."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from ..common.files import replacing
from .jobs import RowResult

_VERSION = 1


def counts(results: Sequence[RowResult]) -> dict[str, int]:
    found = Counter(result.status for result in results)
    flagged = sum(bool(result.flags) for result in results)
    return {"made": 0, "kept": 0, "failed": 0, **found, "flagged": flagged}


def write_report(path: Path, results: Sequence[RowResult]) -> None:
    ranked = sorted(
        results,
        key=lambda each: (not each.error, not each.flags, each.confidence, each.row, each.out),
    )
    document = {"version": _VERSION, **counts(results), "lines": list(map(asdict, ranked))}
    text = json.dumps(document, indent=1, ensure_ascii=False)
    with replacing(path) as partial:
        partial.write_bytes(text.encode(errors="backslashreplace"))
