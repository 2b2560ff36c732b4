"""Running the commands, in this process and in others."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def environment(**more):
    return {**os.environ, "PYTHONPATH": str(ROOT), **{name: str(value) for name, value in more.items()}}


def python(*arguments, cwd=ROOT, check=True, **env):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=environment(**env),
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert not check or done.returncode == 0, done.stderr[-3000:]
    return done


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def started(command, log, cwd=ROOT, **env):
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd, env=environment(**env), stdout=output, stderr=output
        )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()


@contextmanager
def serving(command, scratch, cwd=ROOT, **env):
    """Start a page on loopback, and yield its address and its process."""
    port, log = free_port(), scratch / "server.log"
    url = f"http://127.0.0.1:{port}"
    with started(
        command, log, cwd, GRADIO_SERVER_PORT=port, GRADIO_TEMP_DIR=scratch / "uploads", PYTHONUNBUFFERED=1, **env
    ) as process:

        def ready():
            assert process.poll() is None, log.read_text()[-3000:]
            return "Running on local URL" in log.read_text()

        wait_until(ready)
        urllib.request.urlopen(url, timeout=60).close()
        yield url, process
