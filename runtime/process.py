"""A child process that can be watched without ever waiting for it, and with no thread."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import LipwrightError

_LOG_TAIL_BYTES = 2000


class Process:
    """A child process.

    Its output goes to files, since a pipe cannot be polled on Windows before Python 3.12.
    """

    def __init__(self, command: Sequence[str], variables: Mapping[str, str]) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="lipwright-"))
        output, self._log = self.folder / "output", self.folder / "log"
        try:
            with output.open("ab") as stdout, self._log.open("ab") as stderr:
                self._child = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=stdout,
                    stderr=stderr,
                    env={**os.environ, **variables},
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
        except OSError as error:
            shutil.rmtree(self.folder)
            raise LipwrightError(
                f"The Python at {command[0]} cannot be started ({error.strerror}). "
                "Correct LIPWRIGHT_PYTHON, or Python in the add-on's preferences."
            ) from error
        self._output = output.open("rb")
        self._unfinished_line = b""
        self.pid = self._child.pid

    def exit_code(self) -> int | None:
        return self._child.poll()

    def send(self, line: str) -> None:
        assert self._child.stdin is not None
        with suppress(OSError):  # It has died, which `exit_code` will tell.
            self._child.stdin.write(line.encode() + b"\n")
            self._child.stdin.flush()

    def new_lines(self) -> list[bytes]:
        *lines, self._unfinished_line = (self._unfinished_line + self._output.read()).split(b"\n")
        return lines

    def last_words(self) -> str:
        """The last line of its error stream."""
        tail = self._log.read_bytes()[-_LOG_TAIL_BYTES:].decode(errors="replace")
        return tail.strip().rpartition("\n")[2] or f"exit code {self.exit_code()}"

    def end(self) -> None:
        assert self._child.stdin is not None
        self._child.kill()
        with suppress(OSError):
            self._child.stdin.close()
        self._child.wait()
        self._output.close()
        shutil.rmtree(self.folder, ignore_errors=True)
