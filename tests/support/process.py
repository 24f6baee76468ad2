"""Real servers as child processes, each with a scratch folder and a process group of its own."""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from functools import cache
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Self

import psutil

KAIWU = str(Path(sys.executable).with_name("kaiwu"))
PATIENCE = 120  # Seconds; a first start migrates, perhaps on a busy machine.


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class ServerProcess:
    """Runs `argv` until the block ends. A subclass fills in `argv`, `env` and `health_path`."""

    argv: list[str]
    env: dict[str, str]
    health_path: str
    seconds_to_start = PATIENCE

    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._scratch = tempfile.TemporaryDirectory(prefix="kaiwu-server-")
        self.folder = Path(self._scratch.name)
        self._log = self.folder / "output.log"
        self._logged_before = 0
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._scratch.cleanup()

    @property
    def pid(self) -> int:
        assert self._process, "The server is not running."
        return self._process.pid

    @property
    def is_running(self) -> bool:
        return bool(self._process and self._process.poll() is None)

    def output(self) -> str:
        """All that it has printed, on either stream, over every start."""
        return self._log.read_text(errors="replace")

    def processes(self) -> list[psutil.Process]:
        """The server, then all its descendants."""
        server = psutil.Process(self.pid)
        return [server, *server.children(recursive=True)]

    def start(self) -> None:
        """Starts it, or starts it again on the same port and data, and waits until it answers."""
        self.kill()
        with self._log.open("ab") as log:
            self._logged_before = log.tell()
            self._process = subprocess.Popen(
                self.argv,
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + self.seconds_to_start
        while not self._is_healthy():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{' '.join(self.argv)} did not start:\n{self.output()}")
            time.sleep(0.05)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Asks the server alone to end, and returns its exit status."""
        assert self._process, "The server is not running."
        self._process.send_signal(how)
        return self._process.wait(PATIENCE)

    def kill(self) -> None:
        """SIGKILL for the server and everything it started."""
        if not self._process:
            return
        # A descendant may have left the group, and an orphan in the group is no longer a descendant.
        for process in self.processes() if self._process.poll() is None else []:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._process = None

    def _is_healthy(self) -> bool:
        try:
            with closing(HTTPConnection("127.0.0.1", self.port, timeout=5)) as connection:
                connection.request("GET", self.health_path)
                return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False


class KaiwuProcess(ServerProcess):
    """`kaiwu serve`, as in `KaiwuProcess("--workers", "2", KAIWU_SEARXNG_URLS=engine.url())`."""

    health_path = "/api/health"

    def __init__(self, *serve_arguments: str, **settings: str) -> None:
        super().__init__()
        self.argv = [KAIWU, "serve", "--port", str(self.port), *serve_arguments]
        self.env = {
            **{name: value for name, value in os.environ.items() if not _is_a_setting(name)},
            "PYTHONUNBUFFERED": "1",
            "KAIWU_DATA_DIR": str(self.folder / "data"),
            "KAIWU_LOCAL_MODELS": "false",
            "KAIWU_ENGINES": "searxng" if settings.get("KAIWU_SEARXNG_URLS") else "none",
            **settings,
        }
        self.data_dir = Path(self.env["KAIWU_DATA_DIR"])

    def migrated(self) -> Self:
        """Starts from empty databases that are migrated already, which saves some seconds."""
        shutil.copytree(_migrated_databases(), self.data_dir)
        return self

    def command(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Runs another `kaiwu` command on the same data and settings."""
        return subprocess.run(
            [self.argv[0], *arguments],
            env=self.env,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def create_key(self, email: str = "caller@example.com", *, credits: int = 1000, rate: int = 1000) -> str:
        made = self.command("createkey", email, "--credits", str(credits), "--rate", str(rate))
        if made.returncode:
            raise RuntimeError(f"kaiwu createkey failed:\n{made.stderr}")
        return made.stdout.strip()


class WorkerProcess(KaiwuProcess):
    """`kaiwu worker`, with no web server."""

    def __init__(self, **settings: str) -> None:
        super().__init__(**settings)
        self.argv = [KAIWU, "worker"]

    def _is_healthy(self) -> bool:
        return b"worker is running" in self._log.read_bytes()[self._logged_before :]


@cache
def _migrated_databases() -> Path:
    maker = KaiwuProcess()
    atexit.register(maker.__exit__)
    maker.command("shell", "-c", "from core.commands import migrate; migrate()").check_returncode()
    for other in set(maker.data_dir.iterdir()) - set(maker.data_dir.glob("*.sqlite3*")):
        shutil.rmtree(other) if other.is_dir() else other.unlink()
    return maker.data_dir


def _is_a_setting(name: str) -> bool:
    return name.startswith("KAIWU_") or name == "DJANGO_SETTINGS_MODULE"
