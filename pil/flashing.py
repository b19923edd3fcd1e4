"""Setting up and flashing a Linux board, through the system's OpenSSH. What runs on the board is in service/."""

import hashlib
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from swashplate.common.errors import SwashplateError

USB_SERIAL = "/dev/ttyGS0"
J1939_BITRATE = 250_000
_BITRATES = (125_000, 250_000, 500_000, 1_000_000)
SERVICE = Path(__file__).parent / "service"
_SSH_FAILED = 255
# A dead connection ends in a message, not a hang. Keys and host-key checking stay as the user has them.
_TIMEOUTS = ("-oConnectTimeout=15", "-oServerAliveInterval=5", "-oServerAliveCountMax=3")


def _service_file(name: str) -> str:
    return (SERVICE / name).read_text(encoding="utf-8")


def _script(name: str, *arguments: str) -> list[str]:
    """The script travels as the command, so that it cannot start until all of it has arrived."""
    return ["sh", "-c", _service_file(name), name, *arguments]


@dataclass(frozen=True)
class SshBoard:
    host: str  # USER@HOST, or a name from the user's SSH configuration
    ssh_port: int | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"(\w[\w.-]*@)?[\w:][\w.:%-]*", self.host, re.ASCII):
            raise SwashplateError(f"--host {self.host!r} is not of the form USER@HOST.")
        if self.ssh_port is not None and not 0 < self.ssh_port < 2**16:
            raise SwashplateError(f"--ssh-port {self.ssh_port} is not from 1 to 65535.")

    def set_up(self, device: str = USB_SERIAL) -> None:
        """Install the service, and take the board's port `device` from its getty."""
        if not re.fullmatch(r"/dev(/\w[\w.-]*)+", device, re.ASCII):
            raise SwashplateError(f"--device {device!r} is not a serial port of the board's, such as {USB_SERIAL}.")
        self._as_root("install", device, _service_file("launch.sh"), _service_file("swashplate.service"))

    def set_up_as_ecu(self, interface: str | None = None, bitrate: int = J1939_BITRATE) -> None:
        """In place of the service for PIL. With no `interface`, the board finds that of its DCAN1."""
        if interface is not None and not re.fullmatch(r"[A-Za-z]\w{0,14}", interface, re.ASCII):
            raise SwashplateError(f"--device {interface!r} is not the name of a CAN interface, such as can0.")
        if bitrate not in _BITRATES:
            raise SwashplateError(f"--bitrate must be one of: {', '.join(map(str, _BITRATES))}.")
        unit = _service_file("ecu.service").replace("@BITRATE@", str(bitrate))
        self._as_root("install-ecu", interface or "", _service_file("launch.sh"), unit)

    def undo_set_up(self) -> None:
        self._as_root("undo")

    def flash(self, firmware: bytes, ecu_bitrate: int | None = None) -> str:
        """Install the firmware, and return its "serving build" line. With `ecu_bitrate`, install it as an ECU."""
        command = self._ssh("-T", _script("flash.sh", hashlib.sha256(firmware).hexdigest(), str(ecu_bitrate or "")))
        result = subprocess.run(command, input=firmware, capture_output=True, check=False)
        said, complaint = (" ".join(text.decode(errors="replace").split()) for text in (result.stdout, result.stderr))
        if result.returncode == _SSH_FAILED:
            raise SwashplateError(
                f"{self.host}: SSH failed: {complaint}\nThe board keeps its firmware unless the new one has run on it."
            )
        if result.returncode != 0:
            raise SwashplateError(f"{self.host}: {complaint or 'flashing was interrupted on the board.'}")
        return said[said.rfind("serving build ") :]  # a login script may have spoken first

    def _as_root(self, *arguments: str) -> None:
        """Run setup.sh with sudo, on the user's terminal so that it can ask for a password."""
        command = self._ssh("-t", ["sudo", *_script("setup.sh", *arguments)])
        status = subprocess.run(command, stdout=2, check=False).returncode
        if status != 0:
            failed = "SSH" if status == _SSH_FAILED else "the set-up step"
            raise SwashplateError(f"{self.host}: {failed} failed, for the reason above.")

    def _ssh(self, terminal: str, command: list[str]) -> list[str]:
        if shutil.which("ssh") is None:
            raise SwashplateError("There is no ssh on this computer's PATH. Install the OpenSSH client.")
        port = [] if self.ssh_port is None else ["-p", str(self.ssh_port)]
        return ["ssh", terminal, *_TIMEOUTS, *port, "--", self.host, shlex.join(command)]
