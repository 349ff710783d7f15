"""Runs the manual's examples, and checks its links and its index.

    tests/manual.py TICKGATE [PAGE...]

Each page starts in an empty folder, with one shell and one Python that last through its blocks.

| A block                                 | Is                                                 |
| `sh` or `python`                        | run, and must succeed                              |
| whose first line starts with "# Needs"  | left out: that line tells the reader what it needs |
| `output`                                | sought in what the last block printed; … is a gap  |
| after text that ends with "as `NAME`:"  | saved under that name                              |
"""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INDEX = ROOT / "README.md"
# Its examples need a compiler, and run with the C library's tests.
RUN_ELSEWHERE = ROOT / "docs/c.md"
PATIENCE_S = 120
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# Each reads the paths of scripts from the socket on its standard input, and answers with a line.
SHELL = 'while read -r script; do source "$script" </dev/null; echo >&0; done'
PYTHON = """
import socket
control, names = socket.socket(fileno=0).makefile("rw"), {"__name__": "__main__"}
while script := control.readline().strip():
    with open(script) as source:
        exec(compile(source.read(), script, "exec"), names)
    print(file=control, flush=True)
"""
INTERPRETERS = {
    "sh": ["bash", "--norc", "-e", "-o", "pipefail", "-c", SHELL],
    "python": [sys.executable, "-u", "-c", PYTHON],
}


@dataclass
class Block:
    line: int
    language: str
    text: str
    saved_as: str | None


def blocks(page: Path) -> Iterator[Block]:
    text = page.read_text()
    for found in FENCED.finditer(text):
        before = text[: found.start()]
        name = re.search(r"\bas\s`([\w.-]+)`:\n\n\Z", before)
        yield Block(before.count("\n") + 1, found[1], found[2], name[1] if name else None)


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def anchors(page: Path) -> set[str]:
    """As GitHub makes them, but without the numbers that it adds to a repeated heading."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings}


def links(page: Path) -> Iterator[tuple[str, Path, str]]:
    """Each link within the repository: as it is written, its file, and its anchor."""
    for link in re.findall(r"\]\((?!https?://)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path).resolve() if path else page, anchor


def broken_links(page: Path) -> Iterator[str]:
    for link, target, anchor in links(page):
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page}: the link to {link} leads nowhere"
    if page != INDEX and page not in (target for _, target, _ in links(INDEX)):
        yield f"{page}: {INDEX.name} does not list it"


@contextmanager
def interpreter(language: str, scratch: Path) -> Iterator[socket.socket]:
    path = os.pathsep.join(
        [str(scratch / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    ours, theirs = socket.socketpair()
    with theirs, open(scratch / "printed", "ab") as printed:
        process = subprocess.Popen(
            INTERPRETERS[language],
            cwd=scratch / "work",
            env=os.environ | {"PATH": path, "HOME": str(scratch), "TMPDIR": str(scratch)},
            stdin=theirs.fileno(),
            stdout=printed,
            stderr=printed,
            start_new_session=True,
        )
    ours.settimeout(PATIENCE_S)
    with process, ours:
        try:
            yield ours
        finally:
            # The whole group, for the servers that an example left running.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def succeeds(control: socket.socket, script: Path) -> bool:
    control.sendall(f"{script}\n".encode())
    with suppress(TimeoutError):
        return control.recv(1) == b"\n"
    return False


def shows(printed: str, wanted: str) -> bool:
    """Whether `printed` has each line of `wanted`, in order."""
    lines = iter(printed.splitlines())
    patterns = (".*".join(map(re.escape, line.split("…"))) for line in wanted.splitlines())
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


def failed_example(page: Path, tickgate: Path) -> str | None:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (scratch / "work").mkdir()
        (scratch / "bin").mkdir()
        (scratch / "bin/tickgate").symlink_to(tickgate)
        controls = {it: stack.enter_context(interpreter(it, scratch)) for it in INTERPRETERS}
        log = stack.enter_context(open(scratch / "printed", errors="replace"))
        printed = ""
        for block in blocks(page):
            if block.saved_as:
                (scratch / "work" / block.saved_as).write_text(block.text)
            elif block.language == "output" and not shows(printed, block.text):
                return f"{page}:{block.line}: the example printed this instead:\n{printed}"
            elif block.language in controls and not block.text.startswith("# Needs"):
                script = scratch / f"line-{block.line}"
                script.write_text(block.text)
                succeeded = succeeds(controls[block.language], script)
                printed = log.read()
                if not succeeded:
                    return f"{page}:{block.line}: the example failed or hung:\n{printed}"
    return None


def leave_the_network() -> None:
    """Starts again with only a loopback of its own, where the examples' ports are free."""
    alone = [
        "unshare",
        "--map-root-user",
        "--net",
        "sh",
        "-c",
        'ip link set lo up && exec "$@"',
        "-",
    ]
    if "TICKGATE_MANUAL_ALONE" not in os.environ:
        os.environ["TICKGATE_MANUAL_ALONE"] = "1"
        os.execvp(alone[0], [*alone, sys.executable, *sys.argv])


def main() -> None:
    leave_the_network()
    tickgate, *chosen = (Path(it).resolve() for it in sys.argv[1:])
    faults: list[str] = []
    for page in chosen or [INDEX, *sorted(ROOT.glob("docs/*.md"))]:
        start = time.monotonic()
        faults += broken_links(page)
        if page != RUN_ELSEWHERE and (fault := failed_example(page, tickgate)):
            faults.append(fault)
        print(f"{time.monotonic() - start:5.1f} s  {page.name}", flush=True)
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
