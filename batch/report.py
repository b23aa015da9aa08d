"""The report of a batch: every line, with those that most need a look first."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ..common.files import replacing
from ..common.outputs import check_ours
from .jobs import RowResult

_VERSION = 1


def counts(results: Sequence[RowResult]) -> dict[str, int]:
    found = Counter(result.status for result in results)
    flagged = sum(bool(result.flags) for result in results)
    return {"made": 0, "kept": 0, "failed": 0, **found, "flagged": flagged}


def check_replaceable(path: Path) -> None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        document = json.loads(path.read_bytes())
        if "version" in document and isinstance(document["lines"], list):
            return
    check_ours(path)


def write_report(path: Path, results: Sequence[RowResult]) -> None:
    ranked = sorted(
        results,
        key=lambda each: (
            not each.error,
            not each.flags,
            each.confidence or 0,
            each.row or 0,
            each.out,
        ),
    )
    document = {"version": _VERSION, **counts(results), "lines": list(map(asdict, ranked))}
    text = json.dumps(document, indent=1, ensure_ascii=False)
    with replacing(path) as partial:
        partial.write_bytes(text.encode(errors="backslashreplace"))
