"""Points run in processes of their own, so that one which crashes takes nothing with it.

The standard library's pools would not do. One dead worker breaks a whole pool, their workers
outlive a killed parent, and they run the caller's main script again.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from tempfile import TemporaryDirectory
from threading import Lock, Timer
from typing import Any

from ...fpga.tools import python_path
from .jobs import Job, Outcome, SweepError

ATTEMPTS = 3

Outcomes = Generator[tuple[int, Outcome], None, None]
"""Each job's place in the list and its outcome, in the order in which they finish."""


def run_locally(jobs: Sequence[Job], version: str, count: int) -> Outcomes:
    processes, threads = Processes(), ThreadPoolExecutor(count)
    try:
        places = {threads.submit(processes.run, job, version): at for at, job in enumerate(jobs)}
        for future in as_completed(places):
            yield places[future], future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        processes.interrupt()
        threads.shutdown()
        processes.close_idle()


class Processes:
    """As many workers as there are threads in `run` at once. Each is kept for the next job."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._interrupted = False
        self._timer: Timer | None = None

    def run(self, job: Job, version: str) -> Outcome:
        """If the job's process dies, it is tried again in a new one."""
        for attempt in range(ATTEMPTS):
            worker = self._take(new=attempt > 0)
            try:
                outcome = worker.run(job, version)
            except (EOFError, BrokenPipeError, pickle.UnpicklingError):
                continue
            finally:
                self._give_back(worker)
            return outcome
        if worker.version is None:
            raise SweepError(f"No worker process starts: {worker.ending}. Reinstall neuroswitch.")
        return Outcome({}, f"Its process died {ATTEMPTS} times: {worker.ending}.")

    def interrupt(self) -> None:
        """End the jobs that are running, and take no more."""
        with self._lock:
            self._interrupted = True
            for worker in self._busy:
                worker.kill()

    def close_idle(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def close_idle_after(self, seconds: float) -> None:
        """Unless this is called again before then."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = Timer(seconds, self.close_idle)
            self._timer.daemon = True
            self._timer.start()

    def _take(self, new: bool) -> "_Worker":
        with self._lock:
            if self._interrupted:
                raise SweepError("The sweep was interrupted.")
            worker = self._idle.pop() if self._idle and not new else _Worker()
            self._busy.add(worker)
            return worker

    def _give_back(self, worker: "_Worker") -> None:
        with self._lock:
            self._busy.remove(worker)
            if worker.ready:
                self._idle.append(worker)
            else:
                worker.close()


class _Worker:
    def __init__(self) -> None:
        self.version: str | None = None
        self.ready = False
        self._scratch = TemporaryDirectory(prefix="neuroswitch-", ignore_cleanup_errors=True)
        environment = os.environ | {
            "PYTHONPATH": python_path(),
            "TMPDIR": self._scratch.name,
            # The other cores have points of their own.
            **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
        }
        # In its own session it misses the terminal's Ctrl-C, and is killed with its compilers.
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )

    def run(self, job: Job, version: str) -> Outcome:
        self.ready = False
        self.version = self.version or pickle.load(self._process.stdout)
        if self.version != version:
            raise SweepError(
                f"A worker has neuroswitch {self.version}, but the sweep began with {version}; "
                "install the same code for both, and run it again."
            )
        pickle.dump(job, self._process.stdin)
        self._process.stdin.flush()
        outcome = pickle.load(self._process.stdout)
        self.ready = True
        return outcome

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        self._process.communicate()
        self._scratch.cleanup()

    @property
    def ending(self) -> str:
        status = self._process.returncode
        if status == -signal.SIGKILL:
            return "it was killed, perhaps for want of memory"
        return f"it ended with {f'signal {-status}' if status < 0 else f'status {status}'}"
