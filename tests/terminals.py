"""Runs commands on a pseudo-terminal."""

import os
import pty
import re
import select
import subprocess
import termios
import unicodedata

COLOUR = re.compile(r"\x1b\[[0-9;]+m")


def width(line):
    return sum(1 + (unicodedata.east_asian_width(character) in "WF")
               for character in line if not unicodedata.combining(character))


class Terminal:
    """Only the named streams lead to it."""

    def __init__(self, *command, columns=80, env=None, streams=("stdin", "stdout", "stderr")):
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (50, columns))
        self.unread = b""
        self.process = subprocess.Popen(
            [str(word) for word in command], start_new_session=True,
            env={**os.environ, "TERM": "xterm", "LC_ALL": "C.UTF-8", "NO_COLOR": "", **(env or {})},
            **{name: slave if name in streams else subprocess.PIPE
               for name in ("stdin", "stdout", "stderr")})
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        os.close(self.master)

    def type(self, text):
        os.write(self.master, text.encode())

    def read(self, until=None):
        """What was shown up to and with `until`, or up to the command's end."""
        while not (until and until.encode() in self.unread):
            assert select.select([self.master], [], [], 60)[0], self.unread
            try:
                self.unread += os.read(self.master, 1 << 16)
            except OSError:
                assert not until, self.unread
                break
        end = self.unread.index(until.encode()) + len(until) if until else len(self.unread)
        text, self.unread = self.unread[:end], self.unread[end:]
        return text.decode().replace("\r\n", "\n")


def shown(*command, **options):
    """Without any progress bar, which a busy machine may bring about."""
    with Terminal(*command, **options) as terminal:
        text = terminal.read()
        assert terminal.process.wait() == 0, text
        return re.sub(r"\r[^\r\n]*\r", "", text)
