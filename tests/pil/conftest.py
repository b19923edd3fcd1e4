import os
import select
import subprocess
import threading
import time
import tty
from contextlib import ExitStack

import pytest

from tests.pil.terminals import pseudo_terminal
from tests.tools import find


class Cable:
    """A serial cable to a board's program. `tamper(cable, frame, to_board)` gives the pieces that arrive instead."""

    def __init__(self, command, tamper):
        self._command, self._tamper, self._plugged = command, tamper, True
        self._end, self._host_end = os.openpty()
        tty.setraw(self._host_end)
        self.port = os.ttyname(self._host_end)
        self._power_on()
        self._carrier = threading.Thread(target=self._carry)
        self._carrier.start()

    def restart_board(self):
        self._power_off()
        self._power_on()

    def unplug(self):
        self._plugged = False

    def close(self):
        self.unplug()
        self._carrier.join()
        self._power_off()
        os.close(self._host_end)

    def _power_on(self):
        self._board = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def _power_off(self):
        self._board.communicate()
        assert self._board.returncode == 0

    def _carry(self):
        unread = {True: b"", False: b""}
        while self._plugged:
            for source in select.select([self._end, self._board.stdout.fileno()], [], [], 0.01)[0][:1]:
                to_board = source == self._end
                *frames, unread[to_board] = (unread[to_board] + os.read(source, 4096)).split(b"\0")
                for frame in filter(None, frames):
                    for number, piece in enumerate(self._tamper(self, b"\0" + frame + b"\0", to_board)):
                        time.sleep(0.0005 * bool(number))  # so that pieces are read apart
                        os.write(self._board.stdin.fileno() if to_board else self._end, piece)
        os.close(self._end)


@pytest.fixture
def cable(sanitized_firmware):
    with ExitStack() as stack:

        def plug_in(tamper=lambda _cable, frame, _to_board: [frame], command=(sanitized_firmware,)):
            cable = Cable(command, tamper)
            stack.callback(cable.close)
            return cable

        yield plug_in


@pytest.fixture
def null_modem():
    """Two serial devices that are wired to each other."""
    with pseudo_terminal() as (near, one), pseudo_terminal() as (far, other):
        wires = [subprocess.Popen(["cat"], stdin=a, stdout=b) for a, b in ((near, far), (far, near))]
        yield one, other
        for wire in wires:
            wire.kill()
            wire.wait()


@pytest.fixture(scope="session")
def short_scenario(tmp_path_factory):
    """The first 3 s of a step in the reference."""
    path = tmp_path_factory.mktemp("scenario") / "short.csv"
    rows = [f"{time_s},{ratio},2000,800" for time_s, ratio in ((0, 0.5), (0.5, 0.5), (0.5, 0.7), (3, 0.7))]
    path.write_text("\n".join(["time_s,ratio_ref,engine_torque_nm,load_torque_nm", *rows]))
    return str(path)


@pytest.fixture
def ssh_config(tmp_path, monkeypatch):
    """Has the real ssh read this text and nothing else, so that the user's own keys and hosts are left alone."""
    ssh = find("ssh")

    def use(text):
        (tmp_path / "ssh_config").write_text(f"{text}\nIdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\n")
        (wrapper := tmp_path / "client" / "ssh").parent.mkdir(exist_ok=True)
        wrapper.write_text(f'#!/bin/sh\nexec "{ssh}" -F "{tmp_path}/ssh_config" "$@"\n')
        wrapper.chmod(0o755)
        monkeypatch.setenv("PATH", str(wrapper.parent), prepend=os.pathsep)

    return use
