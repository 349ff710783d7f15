"""One connection that speaks a service's lines."""

import csv
import os
import socket

from ._native import Frame, read_replies

# Fewer than a service owes a client before it reads no more from it.
ROWS_AT_ONCE = 512
# Its reply shows that every line before it has been answered, though some get no reply.
LAST_LINE = b"!name python"
SUMS = b"#risk,"


def quoted(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"a name must be a str, and not {text!r}")
    return '"{}"'.format(text.replace('"', '""'))


class Connection:
    def __init__(self, address: str, token: str | None, timeout: float) -> None:
        self._socket, self._timeout = _connect(address, timeout), timeout
        self._unread, self._sent = bytearray(), 0
        self.is_closed, self._pid = False, os.getpid()
        lines, refusals = self._exchange(
            [LAST_LINE] if token is None else [f"!token {token}".encode()]
        )
        if refusals:
            self.close()
            raise PermissionError(f"{address}: {refusals[0][1]}")
        self._header = lines[0]

    def is_inherited(self) -> bool:
        """Whether a fork has shared it with another process, whose answers it would take."""
        return self._pid != os.getpid()

    def command(self, line: str) -> list[bytes]:
        """The lines that come before its `#ok`."""
        lines, refusals = self._exchange([line.encode()])
        if refusals:
            raise ValueError(refusals[0][1])
        return lines

    def send_rows(self, rows: Frame, verb: bytes = b"") -> list[bytes]:
        """Sends a header and then each row after `verb`, and gives the results that come."""
        header, lines = ",".join(map(quoted, rows.names)).encode(), rows.lines()
        # Under a line that is no header, the rows would be read by an earlier one.
        if verb and (refusals := self._exchange([header, LAST_LINE])[1]):
            raise ValueError(refusals[0][1])
        results, causes = [], []
        for start in range(0, len(lines), ROWS_AT_ONCE):
            some = [verb + line[:-1] for line in lines[start : start + ROWS_AT_ONCE]]
            answers, refusals = self._exchange([header, *some, LAST_LINE])
            results += answers
            causes += [f"row {start + at}: {cause}" if at else cause for at, cause in refusals]
        if causes:
            raise ValueError(
                causes[0] + (f" ({len(causes)} lines were refused)" if causes[1:] else "")
            )
        return results

    def listen(self, timeout: float) -> list[bytes]:
        """The lines that have come, after waiting up to `timeout` for the first."""
        try:
            while b"\n" not in self._unread:
                self._receive(timeout)
        except (TimeoutError, BlockingIOError):
            return []
        *lines, rest = bytes(self._unread).split(b"\n")
        self._unread = bytearray(rest)
        return lines

    def results(self, lines: list[bytes]) -> Frame:
        rows = (line for line in lines if not line.startswith(b"#"))
        return read_replies(self._header.decode(), b"\n".join(rows))

    def sums(self, lines: list[bytes]) -> Frame:
        rows = (line.removeprefix(SUMS) for line in lines if line.startswith(SUMS))
        return read_replies(None, b"\n".join(rows))

    def close(self) -> None:
        self._socket.close()
        self.is_closed = True

    def _exchange(self, lines: list[bytes]) -> tuple[list[bytes], list[tuple[int, str]]]:
        """What comes before the reply to the last of `lines`, and each refused one's place and cause."""
        if any(b"\n" in line or b"\r" in line for line in lines):
            raise ValueError("a name or a value cannot span lines")
        first, self._sent = self._sent + 1, self._sent + len(lines)
        others, refusals, number = [], [], None
        try:
            self._socket.settimeout(self._timeout)
            self._socket.sendall(b"\n".join([*lines, b""]))
            while number != self._sent:
                line = self._line()
                if not line.startswith((b"#ok,", b"#error,")):
                    others.append(line)
                    continue
                _, written, *cause = next(csv.reader([line.decode()]))
                if (number := int(written)) == 0:
                    raise ConnectionError(f"the service has hung up: {cause[0]}")
                refusals += [(number - first, text) for text in cause]
        except BaseException:
            self.close()
            raise
        return others, refusals

    def _line(self) -> bytes:
        while (end := self._unread.find(b"\n")) < 0:
            self._receive(self._timeout)
        line = bytes(self._unread[:end])
        del self._unread[: end + 1]
        return line

    def _receive(self, timeout: float) -> None:
        self._socket.settimeout(timeout)
        received = self._socket.recv(1 << 18)
        if not received:
            raise ConnectionError("the service has hung up")
        self._unread += received


def _connect(address: str, timeout: float) -> socket.socket:
    host, colon, port = address.rpartition(":")
    try:
        if "/" not in address and port.isdecimal():
            place = host.strip("[]") if colon and host else "127.0.0.1", int(port)
            connection = socket.create_connection(place, timeout)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return connection
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(timeout)
            connection.connect(address)
            return connection.dup()
    except OSError as error:
        error.add_note(f"No service answers at {address}.")
        raise
