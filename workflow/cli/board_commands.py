"""`ecu`, `setup-board` and `flash`."""

from pathlib import Path
from typing import Annotated

import typer

from swashplate.common.errors import SwashplateError
from swashplate.pil.flashing import J1939_BITRATE, USB_SERIAL, SshBoard
from swashplate.workflow.project.preset_files import PROJECT_FILE

from .shared import ChosenController, Json, Out, Project, ReleaseFolder, finish, opened

Host = Annotated[str, typer.Option(help="The board, as USER@HOST.", show_default=False)]
SshPort = Annotated[int | None, typer.Option(help="The board's SSH port.  [default: as SSH is configured]")]
AllowFailing = Annotated[
    bool, typer.Option("--allow-failing", help="Accept a controller that has not passed qualification.")
]


def ecu(
    to: Annotated[Path, typer.Option(help="The folder for the node.", show_default=False)],
    project: Project = PROJECT_FILE,
    controller: ChosenController = None,
    allow_failing: AllowFailing = False,
    release: ReleaseFolder = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Write a J1939 drive ECU: its C, DBC and A2L, and the BeagleBone's program."""
    with opened(project, out, release) as chain:
        results = chain.ecu(to, controller, allow_failing)
    lines = (
        f"At most {results['bus_load_pct']:.1f} % of the bus. On a Cortex-M4F, "
        f"{results['flash_bytes']:,} bytes of flash and {results['ram_bytes']:,} of RAM.",
        f"Wrote the ECU. Begin with {results['sheet']}",
    )
    finish(as_json, results, last_line="\n".join(lines))


def setup_board(
    host: Host,
    device: Annotated[
        str | None,
        typer.Option(help=f"The board's serial port, or with --ecu its CAN interface.  [default: {USB_SERIAL}, DCAN1]"),
    ] = None,
    ecu: Annotated[bool, typer.Option("--ecu", help="Set it up as a drive ECU on CAN, in place of PIL.")] = False,
    bitrate: Annotated[
        int | None, typer.Option(help=f"The CAN bus's bit rate, with --ecu.  [default: {J1939_BITRATE}]")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Remove the service, and give the port back.")] = False,
    ssh_port: SshPort = None,
    as_json: Json = False,
) -> None:
    """Install the firmware's service on a board. Once, with sudo."""
    board = SshBoard(host, ssh_port)
    if bitrate is not None and not ecu:
        raise SwashplateError("--bitrate is for an ECU. Add --ecu.")
    if undo:
        board.undo_set_up()
        done = "The service is removed."
    elif ecu:
        board.set_up_as_ecu(device, J1939_BITRATE if bitrate is None else bitrate)
        done = "The service has the CAN interface. Next, run swashplate flash --ecu."
    else:
        board.set_up(port := USB_SERIAL if device is None else device)
        done = f"The service has {port}. Next, run swashplate flash."
    finish(as_json, {"host": host, "set_up": not undo}, last_line=f"{host}: {done}")


def flash(
    host: Host,
    project: Project = PROJECT_FILE,
    ssh_port: SshPort = None,
    ecu: Annotated[bool, typer.Option("--ecu", help="Flash the drive ECU, in place of the firmware for PIL.")] = False,
    controller: ChosenController = None,
    allow_failing: AllowFailing = False,
    release: ReleaseFolder = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Put the firmware on a board, over SSH, and print its verdict."""
    if (controller or allow_failing) and not ecu:
        raise SwashplateError("--controller and --allow-failing are for an ECU. Add --ecu.")
    with opened(project, out, release) as chain:
        if ecu:
            results = chain.flash_ecu(host, ssh_port, controller, allow_failing)
        else:
            results = {"serving": chain.flash(host, ssh_port), **chain.verdict.as_json()}
    finish(as_json, {"host": host, **results}, last_line=f"{host}: {results['serving']}")
