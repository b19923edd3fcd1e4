"""The BeagleBone's program on Debian's ARM kernel under QEMU, with a real SocketCAN, watchdog and file system."""

import os
import re
import select
import shutil
import struct
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import can
import pytest

from swashplate import Chain
from swashplate.codegen.ecu.messages import EXTENDED
from swashplate.common.compiler import CORTEX_A8, compile_c
from swashplate.pil.flashing import SERVICE
from tests.ecu.bench import A2l, Senders, scenario_file
from tests.tools import find

HERE = Path(__file__).parent
KERNEL = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "swashplate-tests/arm-kernel"
PATIENCE_S = 120
CURVE = "work_half_pedal_pct"
START = "sh /launch.sh can0 & node=$!; until grep -q . $HOME/.swashplate/ecu/status; do sleep 0.1; done"

pytestmark = [
    pytest.mark.needs("qemu-system-arm", "cpio", "mke2fs"),
    pytest.mark.skipif(not KERNEL.exists(), reason="needs the kernel that `make arm-kernel` fetches"),
]


class Machine:
    def __init__(self, qemu):
        self.qemu, self._unread = qemu, b""
        self.port = re.search(r"/dev/pts/\d+", self.until(rb"\(label can\)"))[0]

    def until(self, pattern):
        while not (found := re.search(pattern, self._unread)):
            assert select.select([self.qemu.stdout], [], [], PATIENCE_S)[0], self._unread
            more = os.read(self.qemu.stdout.fileno(), 4096)
            assert more, self._unread
            self._unread += more
        said, self._unread = self._unread[: found.end()], self._unread[found.end() :]
        return said.decode(errors="replace")

    def run(self, command):
        os.write(self.qemu.stdin.fileno(), f"{command}\n".encode())
        return self.until(rb"done: \d+\r")


@contextmanager
def powered(folder):
    """Leaving it cuts the power: what the guest has not written to its disk is lost."""
    command = ["qemu-system-arm", "-M", "virt", "-m", "128", "-nodefaults", "-display", "none", "-no-reboot"]
    command += ["-kernel", KERNEL / "kernel", "-initrd", "initrd", "-append", "console=ttyAMA0 quiet cryptomgr.notests"]
    command += ["-serial", "stdio", "-drive", "if=none,id=disk,format=raw,file=disk", "-chardev", "pty,id=can"]
    for device in ("virtio-blk-device,drive=disk", "virtio-serial-device", "virtconsole,chardev=can"):
        command += ["-device", device]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=folder, **pipes) as qemu:
        try:
            machine = Machine(qemu)
            machine.until(rb"done: 0\r")
            yield machine
        finally:
            qemu.kill()


def make_machine(folder, program):
    root = folder / "root"
    shutil.copytree(KERNEL, root, ignore=shutil.ignore_patterns("kernel"))
    attach = compile_c({"main.c": (HERE / "attach_slcan.c").read_text()}, CORTEX_A8)
    scripts = {name: SERVICE / name for name in ("launch.sh", "setup.sh", "ecu.service")}
    for name, source in {"init": HERE / "guest_init.sh", "attach_slcan": attach, "program": program, **scripts}.items():
        Path(shutil.copy(source, root / name)).chmod(0o755)
    subprocess.run("find . | cpio --quiet --create --format=newc >../initrd", shell=True, cwd=root, check=True)
    subprocess.run([find("mke2fs"), "-q", "-t", "ext4", "-b", "4096", folder / "disk", "16M"], check=True)


class Bus(Senders):
    """The other nodes and a tool, in real time."""

    def __init__(self, bus, ecu):
        super().__init__(Path(ecu["dbc"]).read_text())
        self._bus, self.a2l, self._due_s = bus, A2l(Path(ecu["a2l"]).read_text()), 0

    def send(self, identifier, data):
        self._bus.send(can.Message(arbitration_id=identifier & ~EXTENDED, data=data))

    def until(self, identifier, wanted=lambda data: True, patience_s=PATIENCE_S):
        end_s = time.monotonic() + patience_s
        while (now_s := time.monotonic()) < end_s:
            if now_s >= self._due_s:
                self._due_s = now_s + 0.025
                for message in self.messages:
                    self.send(*self.frame(message)[:2])
            got = self._bus.recv(0.01)
            if got and got.arbitration_id == identifier & ~EXTENDED and wanted(bytes(got.data)):
                return bytes(got.data)
        return None

    def xcp(self, command):
        self.send(self.a2l.master, command)
        return self.until(self.a2l.slave, lambda data: data[0] >= 0xFE)

    def read(self, name):
        answer = self.xcp(b"\xf4\4\0\0" + struct.pack("<I", self.a2l.addresses[name]))
        return struct.unpack_from(self.a2l.formats[name], answer, 1)[0]

    def write(self, name, value):
        self.xcp(b"\xf6\0\0\0" + struct.pack("<I", self.a2l.addresses[name]))
        return self.xcp(b"\xf0\4" + struct.pack("<f", value))[0] == 0xFF


@contextmanager
def on_the_bus(machine, ecu):
    with can.Bus(machine.port, "slcan", sleep_after_open=0, ignore_config=True) as opened:
        bus = Bus(opened, ecu)
        assert bus.until(bus.dbc.get_message_by_name("Valves").frame_id) and bus.xcp(b"\xff\0")[0] == 0xFF
        yield bus


def check_set_up(machine):
    """With the kernel's own interfaces, and a stand-in for systemd."""
    machine.run("printf '#!/bin/sh\\n' >/bin/systemctl; chmod +x /bin/systemctl; export SUDO_USER=debian")
    set_up = 'sh /setup.sh install-ecu "{}" launcher "$(cat /ecu.service)" && cat /etc/systemd/system/*'.format
    assert "BB-CAN1-00A0" in machine.run(set_up(""))
    assert "no CAN interface lo" in machine.run(set_up("lo"))
    assert "launch.sh can0" in machine.run(set_up("can0"))


def check_it_drives_as_in_sil(machine, home, folder):
    """A busy computer can hold the emulator up for longer than the node allows, and that is reported."""
    chain, scenario = Chain(home, folder / "out", release=home / "releases/1.0"), scenario_file(folder, seconds=5)
    for _ in range(4):
        run = chain.hil(scenario=scenario, can=f"slcan:{machine.port}")
        difference = run.trace["speed_kmh"][-1] - chain.sil(scenario=scenario).trace["speed_kmh"][-1]
        if abs(difference) < 0.3 or not (run.bus.lateness.late_frames or run.bus.lateness.late_inputs):
            break
    assert not run.partial and run.trace["speed_kmh"][-1] > 3 and abs(difference) < 0.3


def test_it_drives_keeps_its_records_through_a_power_cut_and_is_reset_when_it_hangs(released, tmp_path):
    home, ecu = released
    make_machine(tmp_path, ecu["program"])
    with powered(tmp_path) as machine:
        check_set_up(machine)
        assert "cannot find the CAN interface can7" in machine.run("/program can7")
        machine.run("mkdir -p $HOME/.swashplate/ecu; cp /program $HOME/.swashplate/ecu/current; sync")
        assert f"serving build {ecu['build_id']}" in machine.run(f"{START}; cat $HOME/.swashplate/ecu/status")
        assert "40 1\r" in machine.run("cut -d' ' -f40,41 /proc/$node/stat")  # its priority, and SCHED_FIFO
        check_it_drives_as_in_sil(machine, home, tmp_path)
        with on_the_bus(machine, ecu) as bus:
            bus.values |= {"service_switch": 1, "seat": "error"}
            while not (bus.read("failed_controls") & 32 and bus.write(CURVE, 55) and bus.read("tuning_answer") == 0):
                pass
            bus.until(0, patience_s=1.5)  # The trouble code is stored within a second.
            assert bus.xcp(b"\xf9\1\0\0")[0] == 0xFF and bus.until(bus.a2l.slave, lambda data: data[:2] == b"\xfd\3")
            machine.qemu.kill()

    with powered(tmp_path) as machine:
        machine.run(START)
        with on_the_bus(machine, ecu) as bus:
            assert bus.read(f"{CURVE}_in_force") == 55
            bus.send(0x18EAFFF9, b"\xcb\xfe\0")
            seat = bytes.fromhex("25f0e2")  # SPN 520229 and FMI 2, in DM2's packets
            assert bus.until(0x1CECFF03, lambda data: data[5:] == b"\xcb\xfe\0")
            body = b""
            while seat not in body:
                body += bus.until(0x1CEBFF03, patience_s=2)[1:]

            assert "done: 0" in machine.run("kill $node; wait $node")
            assert bus.until(0x0C000003, lambda data: data[0] & 3 == 0)  # TSC1 lets the engine go
        assert "done: 0" in machine.run("sleep 1.5")  # and the watchdog is off
        machine.run(f"rm $HOME/.swashplate/ecu/status; {START}; sleep 0.3; kill -STOP $node")
        machine.until(rb"softdog: Initiating system reboot")
        assert machine.qemu.wait(PATIENCE_S) == 0
