"""Time two ranks against one process, and estimate the gain from more machines, as Markdown.

    python scripts/compare_ranks.py [--rounds 9] [--gbits 10]

Run it from the repository's root, with Debian's openmpi-bin and mpich, on an idle machine.
"""
import argparse
import json
import statistics
import subprocess
import tempfile
from dataclasses import dataclass

LAUNCHERS = {
    "Open MPI": ["mpirun.openmpi", "--allow-run-as-root", "-n", "2"],
    "MPICH": ["mpirun.mpich", "-bind-to", "core", "-n", "2"],
}
MACHINES = [8, 16, 32, 64]
# Assumed for each other rank in a step: some fifty messages, at 5 microseconds each.
MS_A_PEER = 0.25


@dataclass
class Step:
    ms: float
    batch: int
    gradient_bytes: int


def start(pretext: list[str], network: str, *flags: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen([*pretext, "bench", network, "--json", "--device", "cpu", "--seconds", "2", *flags], stdout=subprocess.PIPE)


def finish(process: subprocess.Popen[bytes]) -> Step:
    text, _ = process.communicate()
    if process.returncode != 0:
        raise SystemExit(f"{process.args!r} failed")
    result = json.loads(text)[0]
    return Step(result["ms_per_step"], result["batch"], result["gradient_bytes"])


def two_ranks(pretext: str, rounds: int) -> None:
    """Each round times every way once, so that a ratio is from neighbouring moments."""
    times: dict[str, list[float]] = {}
    for _ in range(rounds):
        one = finish(start([pretext], "context32", "--threads", "1"))
        times.setdefault("One process", []).append(one.ms)
        for name, launcher in LAUNCHERS.items():
            times.setdefault(f"Two ranks, {name}", []).append(finish(start([*launcher, pretext], "context32", "--threads", "1")).ms)
        halves = [start([pretext], "context32", "--threads", "1", "--batch", str(one.batch // 2)) for _ in range(2)]
        times.setdefault("Two processes on half a batch each, exchanging nothing", []).append(max(finish(half).ms for half in halves))
    print("| `context32`, one thread each | ms a step | Speed (least to most) |\n|---|--:|--:|")
    for name, own in times.items():
        ratios = [alone / ms for alone, ms in zip(times["One process"], own)]
        print(f"| {name} | {statistics.median(own):.0f} | {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}) |")


def estimate(pretext: str, gbits: float) -> None:
    """A step is taken to be the measured time for a machine's rows, and then the whole exchange, with no overlap."""

    def measured(network: str, *flags: str) -> Step:
        return sorted((finish(start([pretext], network, *flags)) for _ in range(3)), key=lambda step: step.ms)[1]

    print(f"\n| Network | Gradient, MB | Batch | ms a step alone | {' | '.join(map(str, MACHINES))} |\n|---|--:|---|--:|{'--:|' * len(MACHINES)}")
    for network in ["masked", "context32", "context128"]:
        whole = measured(network)
        grown, kept = [], []
        for n in MACHINES:
            exchange = 2 * (n - 1) / n * 8 * whole.gradient_bytes / (gbits * 1e6) + (n - 1) * MS_A_PEER
            grown.append(f"{n * whole.ms / (whole.ms + exchange):.1f}")
            rows = whole.batch // n
            kept.append(f"{whole.ms / (measured(network, '--batch', str(rows)).ms + exchange):.1f}" if rows >= 2 else "")
        print(f"| `{network}` | {whole.gradient_bytes / 1e6:.1f} | {whole.batch} a machine | {whole.ms:.0f} | {' | '.join(grown)} |")
        print(f"| | | {whole.batch} in all | | {' | '.join(kept)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--gbits", type=float, default=10, help="each machine's link, in Gbit/s each way")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["go", "build", "-o", scratch, "./cmd/pretext"], check=True)
        two_ranks(f"{scratch}/pretext", args.rounds)
        estimate(f"{scratch}/pretext", args.gbits)


if __name__ == "__main__":
    main()
