"""The report of a batch: every line, with those that most need a look first."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from ..common.files import replacing
from .jobs import Finding

_VERSION = 1


def counts(findings: Sequence[Finding]) -> dict[str, int]:
    found = Counter(finding.status for finding in findings)
    flagged = sum(bool(finding.flags) for finding in findings)
    return {"made": 0, "kept": 0, "failed": 0, **found, "flagged": flagged}


def write_report(path: Path, findings: Sequence[Finding]) -> None:
    ranked = sorted(
        findings,
        key=lambda each: (not each.error, not each.flags, each.confidence, each.row, each.out),
    )
    document = {"version": _VERSION, **counts(findings), "lines": list(map(asdict, ranked))}
    text = json.dumps(document, indent=1, ensure_ascii=False)
    with replacing(path) as partial:
        partial.write_bytes(text.encode(errors="backslashreplace"))
