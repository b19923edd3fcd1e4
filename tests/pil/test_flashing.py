"""Flashing through a real sshd on loopback. The board's scripts and ARM firmware are real; systemd is stood in for."""

import getpass
import json
import os
import re
import select
import shutil
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from typer.testing import CliRunner

from swashplate import Chain, SwashplateError
from swashplate.common.files import write_atomically
from swashplate.pil.flashing import SERVICE, SshBoard
from swashplate.workflow.cli.app import app
from tests.tools import find, require
from tests.workflow.release.test_format_1 import ARCHIVE

# Each answers from a file in the board's home folder.
STAND_INS = {"uname": 'cat "$HOME/machine"', "systemctl": 'cat "$HOME/$3"', "sudo": 'printf "%s\\0" "$@" >"$HOME/sudo"'}
QEMU = "qemu-arm -cpu cortex-a8"


def script(text):
    """Stands in for firmware, where what matters is how it starts."""
    return f"#!/bin/sh\n{text}\n".encode()


def working(name, size=0):
    return script(f"echo serving build {name}; exec sleep 600\n#{'x' * size}")


class Board:
    def __init__(self, home, device):
        self.home, self.device, self.wrapper, self.powered = home, device, [], True
        (home / "bin").mkdir(parents=True)
        for name, text in STAND_INS.items():
            (home / "bin" / name).write_bytes(script(text))
            (home / "bin" / name).chmod(0o755)
        for name, text in {"machine": "armv7l", "User": getpass.getuser(), "ActiveState": "active"}.items():
            (home / name).write_text(text)

    def run_service(self):
        while self.powered:
            command = ["sh", SERVICE / "launch.sh", self.device, *self.wrapper]
            self.service = subprocess.Popen(command, env=os.environ | {"HOME": str(self.home)}, start_new_session=True)
            (self.home / "pid").write_text(str(self.service.pid))
            (self.home / "pid").replace(self.home / "MainPID")
            self.service.wait()
            # As systemd does, end what the service has left behind.
            subprocess.run(["pkill", "-KILL", "--session", str(self.service.pid)], check=False)
            time.sleep(0.05)

    def read(self, name):
        with suppress(FileNotFoundError):
            return (self.home / ".swashplate" / name).read_bytes()

    def install(self, firmware):
        (self.home / ".swashplate/current").write_bytes(firmware)
        (self.home / ".swashplate/current").chmod(0o755)
        self.service.kill()
        wait_until(lambda: self.read("status").startswith(b"serving"))


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")


class Connection(socketserver.BaseRequestHandler):
    """Carries one connection to an sshd of its own, until the server's `cut` says that the cable is pulled."""

    def handle(self):
        ours, theirs = socket.socketpair()
        command = [find("sshd"), "-i", "-f", self.server.config, "-E", self.server.config.with_name("sshd.log")]
        with subprocess.Popen(command, stdin=theirs, stdout=theirs), ours, suppress(OSError):
            theirs.close()
            uploaded = 0
            while not self.server.cut(uploaded):
                for source in select.select([self.request, ours], [], [], 0.005)[0]:
                    if not (data := source.recv(512)):
                        return
                    uploaded += len(data) * (source is self.request)
                    (ours if source is self.request else self.request).sendall(data)


@pytest.fixture
def board(tmp_path, null_modem, ssh_config):
    require("ssh", "sshd", "pkill")
    board = Board(tmp_path / "the home", null_modem[1])
    for key in ("user_key", "host_key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key], check=True)
    (tmp_path / "known_hosts").write_text("board " + (tmp_path / "host_key.pub").read_text())
    (tmp_path / "sshd_config").write_text(
        f"HostKey {tmp_path}/host_key\nAuthorizedKeysFile {tmp_path}/user_key.pub\nStrictModes no\nPermitUserRC no\n"
        f'SetEnv "HOME={board.home}" "PATH={board.home}/bin:/usr/bin:/bin"\n'
    )
    ssh_config(
        f"HostKeyAlias board\nUserKnownHostsFile {tmp_path}/known_hosts\nIdentityFile {tmp_path}/user_key\n"
        "KexAlgorithms curve25519-sha256"
    )
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # sshd insists on it when it is root
    with socketserver.TCPServer(("127.0.0.1", 0), Connection) as server, ExitStack() as stack:
        server.config, server.cut = tmp_path / "sshd_config", lambda _uploaded: False
        board.server, board.ssh = server, SshBoard(f"{getpass.getuser()}@127.0.0.1", server.server_address[1])
        for job in (board.run_service, lambda: server.serve_forever(0.01)):
            (thread := threading.Thread(target=job)).start()
            stack.callback(thread.join)
        wait_until(lambda: board.read("status") and (board.home / "MainPID").exists())
        yield board
        board.powered = False
        board.service.kill()
        server.shutdown()


@pytest.mark.needs("qemu-arm")
def test_from_an_empty_board_to_pil(quick, board, null_modem, short_scenario):
    board.wrapper = QEMU.split()
    where = ["--host", board.ssh.host, "--ssh-port", str(board.ssh.ssh_port)]
    result = CliRunner().invoke(app, ["flash", quick.project.source, "--out", str(quick.out), *where, "--json"])
    assert result.exit_code == 0 and json.loads(result.stdout)["build_id"] == quick.library.build_id
    assert board.read("current") == quick.firmware.read_bytes()
    run = quick.pil("mpc", short_scenario, null_modem[0])
    assert run.trace.to_csv() == quick.sil("mpc", short_scenario).trace.to_csv()


@pytest.mark.needs("qemu-arm")
def test_a_release_is_flashed_with_its_verdict(board, null_modem, tmp_path, monkeypatch):
    shutil.unpack_archive(ARCHIVE, tmp_path / "user", filter="data")
    monkeypatch.chdir(tmp_path / "user")
    board.wrapper = QEMU.split()
    command = ["flash", "--release", "build/tractor", "--host", board.ssh.host, "--ssh-port", str(board.ssh.ssh_port)]
    assert "NO VERDICT" in CliRunner().invoke(app, command).output
    verdict = {
        "build_id": "08d76bba548e3b3e",
        "campaign": {"runs": {"unseen": 120}, "verdicts": {"ann": {"passed": False}}},
    }
    write_atomically(Path("build/tractor/qualification/results.json"), json.dumps(verdict))
    assert "has the verdict: ann FAIL" in CliRunner().invoke(app, command).output
    Path("short.csv").write_text("time_s,speed_ref_kmh\n0,2\n1,3\n")
    chain = Chain(release="build/tractor")
    assert chain.pil("ann", "short.csv", null_modem[0]).trace.to_csv() == chain.sil("ann", "short.csv").trace.to_csv()


@pytest.mark.parametrize(
    ("firmware", "cause"),
    [
        (script("echo serving build new; kill -ILL $$"), "ended with status 132"),
        (script("exec sleep 600"), "hung before it had opened"),
    ],
)
def test_firmware_that_does_not_run_gives_way_to_the_old(board, firmware, cause):
    board.install(working("old"))
    with pytest.raises(SwashplateError, match=f"does not run.*{cause}.*back to: serving build old"):
        board.ssh.flash(firmware)
    assert board.read("current") == working("old")


@pytest.mark.parametrize(
    ("fact", "value", "message"),
    [
        ("machine", "x86_64", "this is x86_64, and the firmware is for armv7l"),
        ("User", "", "Run swashplate setup-board"),
        ("User", "someone", "set up for the user someone"),
        ("ActiveState", "inactive", "service is stopped"),
        ("bin/cat", '#!/bin/sh\n/bin/cat "$@" | tr X Y', "arrived damaged"),
        ("../known_hosts", "", "Host key verification failed"),
    ],
)
def test_a_board_that_is_not_right_is_left_alone(board, fact, value, message):
    board.install(working("old"))
    service = board.service
    (board.home / fact).write_text(value)
    (board.home / fact).chmod(0o755)
    with pytest.raises(SwashplateError, match=message):
        board.ssh.flash(working("X"))
    assert service.poll() is None and board.read("current") == working("old")
    assert sorted(path.name for path in (board.home / ".swashplate").iterdir()) == ["current", "status"]


def test_a_connection_cut_at_any_point_leaves_working_firmware(board):
    old, new = working("old"), working("new", size=50_000)
    board.install(old)
    # From the key exchange, through the script's arrival, to the end of the upload.
    for limit in (0, 2000, 3500, 5000, 10_000, 30_000, 49_000):
        board.server.cut = lambda uploaded, limit=limit: uploaded >= limit
        with pytest.raises(SwashplateError, match="SSH failed"):
            board.ssh.flash(new)
        assert (board.read("current"), board.read("status")) == (old, b"serving build old\n")

    board.server.cut = lambda _uploaded: board.read("trial") is not None
    for firmware in (script("exec sleep 600"), new):
        with pytest.raises(SwashplateError, match="SSH failed"):
            board.ssh.flash(firmware)
        wait_until(lambda: board.read("status"))
        assert board.read("status") == (b"serving build new\n" if firmware is new else b"serving build old\n")
    assert not list((board.home / ".swashplate").glob("upload.*"))


def test_a_restart_during_the_trial_brings_back_the_old_firmware(board):
    board.install(working("old"))
    with pytest.raises(SwashplateError, match="back to: serving build old"):
        board.ssh.flash(script(f'echo serving build new; kill -KILL "$(cat "{board.home}/MainPID")"; sleep 600'))


@pytest.mark.needs("systemd-analyze")
def test_set_up_is_one_sudo_and_its_unit_is_valid(board, tmp_path):
    board.ssh.set_up("/dev/bone/uart/4")
    *_, action, device, launcher, unit, _ = (board.home / "sudo").read_text().split("\0")
    assert (action, device, launcher) == ("install", "/dev/bone/uart/4", (SERVICE / "launch.sh").read_text())
    (tmp_path / "a.service").write_text(unit.replace("@USER@", "debian").replace("@DEVICE@", device))
    verified = subprocess.run(["systemd-analyze", "verify", tmp_path / "a.service"], capture_output=True, check=True)
    assert b"a.service" not in verified.stdout + verified.stderr

    (board.home / "bin/sudo").write_bytes(script("exit 1"))
    with pytest.raises(SwashplateError, match="the set-up step failed"):
        board.ssh.undo_set_up()


@pytest.mark.needs("systemd-analyze")
def test_set_up_as_an_ecu_has_a_valid_unit_with_the_bit_rate(board, tmp_path):
    where = ["--host", board.ssh.host, "--ssh-port", str(board.ssh.ssh_port)]
    assert CliRunner().invoke(app, ["setup-board", *where, "--ecu", "--bitrate", "500000"]).exit_code == 0
    *_, action, device, _, unit, _ = (board.home / "sudo").read_text().split("\0")
    assert (action, device) == ("install-ecu", "") and "type can bitrate 500000\n" in unit
    (tmp_path / "a.service").write_text(unit.replace("@USER@", "debian").replace("@DEVICE@", "can0"))
    verified = subprocess.run(["systemd-analyze", "verify", tmp_path / "a.service"], capture_output=True, check=True)
    assert b"a.service" not in verified.stdout + verified.stderr
    for interface, bitrate in (("can0;a", 250_000), ("-a", 250_000), ("can0", 250)):
        with pytest.raises(SwashplateError, match=r"not the name of a CAN interface|--bitrate must be"):
            board.ssh.set_up_as_ecu(interface, bitrate)


def test_an_ecu_and_the_firmware_for_pil_each_go_only_to_their_own_service(board, monkeypatch):
    board.install(working("pil"))
    with pytest.raises(SwashplateError, match="setup-board --ecu --bitrate 250000"):
        board.ssh.flash(working("ecu"), ecu_bitrate=250_000)
    unit = (SERVICE / "ecu.service").read_text().replace("@BITRATE@", "250000")
    (board.home / "Description").write_text(re.search("Description=(.*)", unit)[1])
    monkeypatch.setenv(*re.search("Environment=(.*)=(.*)", unit).groups())
    for bitrate, message in ((None, "Add --ecu"), (500_000, "--bitrate 500000")):
        with pytest.raises(SwashplateError, match=message):
            board.ssh.flash(working("other"), bitrate)
    assert board.ssh.flash(working("ecu"), ecu_bitrate=250_000) == "serving build ecu"
    assert (board.read("ecu/current"), board.read("current")) == (working("ecu"), working("pil"))


@pytest.mark.parametrize("host", ["", "-oProxyCommand=true", "a b", "a;b", "$(a)", "me@-a", "a\n"])
def test_a_host_is_only_ever_a_name(host):
    with pytest.raises(SwashplateError, match="USER@HOST"):
        SshBoard(host)


@pytest.mark.parametrize("device", ["ttyGS0", "/dev/../etc/passwd", "/dev/a b", "/dev/a|b", "/dev/a\nUser=root"])
def test_a_device_is_only_ever_a_path(board, device):
    with pytest.raises(SwashplateError, match="not a serial port"):
        board.ssh.set_up(device)


def test_make_takes_no_host_from_the_environment():
    made = subprocess.run(
        ["make", "--dry-run", "flash"],
        cwd=Path(__file__).parents[2],
        env={"PATH": os.environ["PATH"], "HOST": "localhost"},
        capture_output=True,
        check=False,
    )
    assert made.returncode != 0 and b"Name the board" in made.stderr
