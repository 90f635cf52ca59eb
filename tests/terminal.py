"""`kgchat chat` in a real pseudo-terminal, whose screen pyte keeps."""

import os
import sys
import time

import pexpect
import pyte

ROWS = 120
CLEAR = "\x0c"


class Terminal:
    def __init__(self, *arguments, columns=80, folder=None, **variables):
        environment = os.environ | {"TERM": "xterm-256color"}
        for name in ("NO_COLOR", "COLUMNS", "LINES", "KGCHAT_PRIVATE"):
            environment.pop(name, None)
        self.process = pexpect.spawn(
            sys.executable,
            ["-m", "kgchat", "chat", *map(str, arguments)],
            cwd=folder,
            env=environment | {name: str(value) for name, value in variables.items()},
            encoding="utf-8",
            dimensions=(ROWS, columns),
        )
        self.process.delaybeforesend = None
        self.screen, self.raw = pyte.Screen(columns, ROWS), ""
        self.screen.write_process_input = self.process.send  # it is asked where its cursor is
        self._stream = pyte.Stream(self.screen)
        self.wait(self._prompts)

    @property
    def lines(self):
        rows = (self.screen.buffer[row] for row in range(ROWS))
        cells = range(self.screen.columns)
        return ["".join(row[cell].data for cell in cells).rstrip() for row in rows]

    @property
    def text(self):
        return "\n".join(self.lines).rstrip()

    def styled(self, is_wanted):
        """The text of the cells that meet a test."""
        rows = (self.screen.buffer[row] for row in range(ROWS))
        return "".join(row[at].data for row in rows for at in sorted(row) if is_wanted(row[at]))

    def wait(self, is_done, seconds=600):
        """The default leaves time for a model's first download and export."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                data = self.process.read_nonblocking(1 << 16, timeout=0.03)
                self.raw += data
                self._stream.feed(data)
            except pexpect.TIMEOUT:
                if is_done():
                    return
                assert time.monotonic() < deadline, self.text

    def press(self, keys, until):
        self.process.send(keys)
        self.wait(lambda: until in self.text, seconds=60)

    def enter(self, keys):
        """Type on a clear screen, press Enter, and return the screen at the next prompt."""
        self.finish(CLEAR)
        return self.finish(f"{keys}\r")

    def finish(self, keys):
        """Send keys that lead to an empty prompt."""
        self.raw = ""
        self.process.send(keys)
        # prompt-toolkit turns bracketed paste on whenever it draws a new prompt.
        self.wait(lambda: "\x1b[?2004h" in self.raw and self._prompts())
        return self.text

    def resize(self, columns):
        self.screen.resize(ROWS, columns)
        self.process.setwinsize(ROWS, columns)

    def leave(self):
        self.process.sendeof()
        self.process.expect(pexpect.EOF, timeout=60)
        return self.process.wait()

    def _prompts(self):
        return self.lines[self.screen.cursor.y] == "›"
