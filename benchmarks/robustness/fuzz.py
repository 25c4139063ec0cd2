"""Coverage-guided fuzzing of the importers and of time parsing, with Atheris. It loads no model.

python -m benchmarks.robustness.fuzz --folder ~/fuzz --minutes 10

A finding is any exception but a one-line LifeweaveError, or an input that is slow or takes much memory.
Each kind of finding is kept once in the folder, beside the corpus, and makes the exit status 1.
"""

import argparse
import re
import resource
import signal
import subprocess
import sys
import time
import traceback
import zlib
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from benchmarks.robustness.fuzz_targets import Kind

LONGEST_INPUT = 4096
MOST_SECONDS = 20
MOST_NEW_KB = 100 * 1024
STRETCHED_ONE_IN = 200
STRETCHED_BYTES = 8000
NOTICEABLE_SECONDS = 0.1
"""A stretched input that takes this long is tried at four times the size."""
MOST_GROWTH = 10
"""At four times the size, linear work takes 4 times as long and quadratic work 16."""


class TooCostly(BaseException):
    """No Exception, which a reader would report as a damaged file."""


class Harness:
    def __init__(self, kinds: "list[Kind]", findings: Path) -> None:
        from graphcore.errors import LifeweaveError

        self._kinds, self._findings, self._expected = kinds, findings, LifeweaveError
        signal.signal(signal.SIGPROF, self._give_up)

    def __call__(self, data: bytes) -> None:
        """An input is too short to show quadratic work, so now and then a piece of it is repeated."""
        if len(data) < 3:
            return
        self._seconds(data)
        if (chance := zlib.crc32(data)) % STRETCHED_ONE_IN == 0:
            short, long = (_stretched(data, chance, STRETCHED_BYTES * times) for times in (1, 4))
            seconds = self._seconds(short)
            if seconds > NOTICEABLE_SECONDS and self._seconds(long) > MOST_GROWTH * seconds:
                self._keep(f"growth-{chance}", long, "Its time grows faster than its size.")

    def _seconds(self, data: bytes) -> float:
        started, peak = time.process_time(), _peak_kb()
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        try:
            self._kinds[data[0] % len(self._kinds)].run(data[2:], data[1])
        except (Exception, TooCostly) as error:
            if not (isinstance(error, self._expected) and len(str(error).splitlines()) == 1):
                place = traceback.extract_tb(error.__traceback__)[-1 - isinstance(error, TooCostly)]
                name = f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
                self._keep(name, data, traceback.format_exc())
        signal.setitimer(signal.ITIMER_PROF, 0)
        if _peak_kb() - peak > MOST_NEW_KB:
            self._keep(f"memory-{zlib.crc32(data)}", data, f"It took {_peak_kb() - peak} kB more.")
        return time.process_time() - started

    def _keep(self, name: str, data: bytes, report: str) -> None:
        if not (path := self._findings / f"{name}.input").exists():
            path.write_bytes(data)
            path.with_suffix(".txt").write_text(report, errors="replace")

    def _give_up(self, *_: object) -> None:
        raise TooCostly


def _peak_kb() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _stretched(data: bytes, chance: int, size: int) -> bytes:
    start = 2 + chance // STRETCHED_ONE_IN % (len(data) - 2)
    piece = data[start : start + (1, 2, 3, 8, 40, 120)[chance // 7 % 6]]
    return data[:start] + piece * (size // len(piece)) + data[start:]


def fuzz(target: str, folder: Path, seconds: int) -> None:
    """Ends the process, as libFuzzer does."""
    import atheris

    with atheris.instrument_imports(include=["graphcore", "webvtt"]):
        import webvtt  # noqa: F401

        from benchmarks.robustness.fuzz_seeds import file_words
        from benchmarks.robustness.fuzz_targets import OPTIONS, TARGETS

    kinds, corpus, findings = TARGETS[target](), folder / "corpus", folder / "findings"
    corpus.mkdir(exist_ok=True)
    findings.mkdir(exist_ok=True)
    words: list[str] = []
    for number, kind in enumerate(kinds):
        seeds = [seed.encode() if isinstance(seed, str) else seed for seed in kind.seeds]
        words += kind.words or file_words(seeds)
        for place, seed in enumerate(seeds):
            for choice in [place % 256] if kind.words else range(len(OPTIONS)):
                (corpus / f"seed-{number}-{place}-{choice}").write_bytes(bytes([number, choice]) + seed)
    entries = ("".join(f"\\x{byte:02x}" for byte in word.encode()[:64]) for word in words if word)
    (folder / "dictionary").write_text("".join(f'"{entry}"\n' for entry in entries))
    flags = [f"-max_total_time={seconds}", f"-max_len={LONGEST_INPUT}", f"-dict={folder / 'dictionary'}"]
    flags += ["-seed=1", "-print_final_stats=1", f"-artifact_prefix={findings}/"]
    flags.append(f"-report_slow_units={seconds}")  # It goes by the wall's clock; the harness by the CPU's.
    atheris.Setup([sys.argv[0], str(corpus), *flags], Harness(kinds, findings))
    atheris.Fuzz()


def fuzz_apart(target: str, folder: Path, minutes: float) -> bool:
    """Whether the target came through with no finding."""
    (folder / target).mkdir(parents=True, exist_ok=True)
    log = folder / target / "log"
    command = [
        "-m",
        "benchmarks.robustness.fuzz",
        "--folder",
        str(folder),
        "--minutes",
        str(minutes),
        "--here",
        target,
    ]
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    with log.open("wb") as output:
        status = subprocess.run([sys.executable, *command], stdout=output, stderr=output).returncode
    busy = (resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before) / 60
    runs, edges = re.findall(r"^#(\d+).*? cov: (\d+)", "#0 cov: 0\n" + log.read_text(errors="replace"), re.M)[
        -1
    ]
    found = [path.stem for path in (folder / target).glob("findings/*") if path.suffix != ".txt"]
    print(
        f"{target}: {int(runs):,} runs in {busy:.1f} CPU minutes, {edges} edges, {len(found)} findings",
        *found,
    )
    if status:
        print(f"{target}: the fuzzer stopped early; see {log}")
    return not (status or found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("targets", nargs="*", help="all of them, if none is named")
    parser.add_argument("--folder", type=Path, required=True, help="for the corpora and the findings")
    parser.add_argument("--minutes", type=float, default=10, help="for each target")
    parser.add_argument("--here", help="fuzz this one target in this process, with libFuzzer's own output")
    given = parser.parse_args()
    if find_spec("atheris") is None:
        sys.exit('Fuzzing needs the extra "fuzz": run pip install ".[fuzz]" in the folder of Lifeweave.')
    if given.here:
        fuzz(given.here, given.folder / given.here, round(60 * given.minutes))
    from benchmarks.robustness.fuzz_targets import TARGETS

    clean = [fuzz_apart(target, given.folder, given.minutes) for target in given.targets or TARGETS]
    sys.exit(not all(clean))


if __name__ == "__main__":
    main()
