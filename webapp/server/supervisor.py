"""Keeps a set of child processes running, and leaves none behind."""

import ctypes
import json
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

STOP_SECONDS = 4
LONGEST_RESTART_DELAY = 30
PR_SET_PDEATHSIG = 1


@dataclass
class Child:
    name: str
    command: list[str]
    environment: dict[str, str] | None = None
    stop_signal: signal.Signals = signal.SIGTERM
    inherits: tuple[int, ...] = ()
    process: subprocess.Popen[bytes] | None = field(default=None, init=False)
    started_at: float = field(default=0, init=False)
    restart_delay: float = field(default=0, init=False)
    due_at: float = field(default=0, init=False)


class Supervisor:
    def __init__(self, record: Path, on_exit: Callable[[int, bool], None]) -> None:
        """`on_exit` gets a child's process id, and whether it died by itself."""
        self._record = record
        self._on_exit = on_exit
        self._children: list[Child] = []
        self.stopping = False

    def __enter__(self) -> "Supervisor":
        self._end_leftovers()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._ask_to_stop)
        return self

    def __exit__(self, *exception: object) -> None:
        for child in reversed(self._children):
            if process := child.process:
                process.send_signal(child.stop_signal)
                try:
                    process.wait(STOP_SECONDS)
                except subprocess.TimeoutExpired:
                    process.kill()
                    process.wait()
        for child in self._children:
            if child.process:
                self._on_exit(child.process.pid, False)
        self._record.unlink(missing_ok=True)

    def add(self, child: Child) -> None:
        self._children.append(child)
        self._start(child)

    def watch_until(self, condition: Callable[[], bool] = lambda: False) -> bool:
        """False where it was asked to stop first."""
        while not self.stopping:
            if condition():
                return True
            for child in self._children:
                self._revive(child)
            time.sleep(0.1)
        return False

    def _ask_to_stop(self, *details: object) -> None:
        self.stopping = True

    def _revive(self, child: Child) -> None:
        now = time.monotonic()
        if child.process and (status := child.process.poll()) is not None:
            print(f"The {child.name} stopped with status {status}. Restarting it.", file=sys.stderr)
            dead, child.process = child.process.pid, None
            died_young = now - child.started_at < 10
            longer = min(LONGEST_RESTART_DELAY, child.restart_delay * 2 + 0.25)
            child.restart_delay = longer if died_young else 0
            child.due_at = now + child.restart_delay
            self._on_exit(dead, True)
        if child.process is None and now >= child.due_at:
            self._start(child)

    def _start(self, child: Child) -> None:
        child.process = subprocess.Popen(
            child.command,
            env=child.environment,
            stdin=subprocess.DEVNULL,
            pass_fds=child.inherits,
            # Ctrl-C reaches only the supervisor, which then stops the children in order.
            process_group=0,
            preexec_fn=_die_with_parent if sys.platform == "linux" else None,
        )
        child.started_at = time.monotonic()
        running = [psutil.Process(c.process.pid) for c in self._children if c.process]
        self._record.write_text(json.dumps([(p.pid, p.create_time()) for p in running]))

    def _end_leftovers(self) -> None:
        """Children outlive a supervisor that is killed, where the system can't tie them to it."""
        with suppress(FileNotFoundError, ValueError):
            for pid, created_at in json.loads(self._record.read_text()):
                with suppress(psutil.Error):
                    if (process := psutil.Process(pid)).create_time() == created_at:
                        process.kill()
                        process.wait(1)
                self._on_exit(pid, False)


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
