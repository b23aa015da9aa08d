"""The longest sound, exported from cold."""

from .bench import Bench
from .clocks import length, print_table
from .shell import lipwright


def run(bench: Bench) -> None:
    seconds, out = 60 * bench.minutes, ("--out", bench.folder / "long")
    costs = {n: lipwright("export", bench.sound(n), *out) for n in (seconds // 10, seconds)}
    print_table(["`export`", "Cost"], ([length(n), each] for n, each in costs.items()))
    tenth, whole = costs.values()
    bench.goal(
        f"`export` of {length(seconds)} against {length(seconds // 10)}",
        "<= 11x the time, <= 0.6 GB",
        f"{whole.seconds / tenth.seconds:.1f}x, {whole.peak_gb:.3f} GB",
        whole.seconds <= 11 * tenth.seconds and whole.peak_gb <= 0.6,
    )
