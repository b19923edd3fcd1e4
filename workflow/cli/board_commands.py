"""`setup-board` and `flash`."""

from typing import Annotated

import typer

from swashplate.pil.flashing import USB_SERIAL, SshBoard
from swashplate.workflow.project.preset_files import PROJECT_FILE

from .shared import Json, Out, Project, ReleaseFolder, finish, opened

Host = Annotated[str, typer.Option(help="The board, as USER@HOST.", show_default=False)]
SshPort = Annotated[int | None, typer.Option(help="Its SSH port.  [default: as SSH is configured]")]


def setup_board(
    host: Host,
    device: Annotated[str, typer.Option(help="The board's serial port for PIL.")] = USB_SERIAL,
    undo: Annotated[bool, typer.Option("--undo", help="Remove the service, and give the port back.")] = False,
    ssh_port: SshPort = None,
    as_json: Json = False,
) -> None:
    """Install the firmware's service on a board. Once, with sudo."""
    board = SshBoard(host, ssh_port)
    if undo:
        board.undo_set_up()
    else:
        board.set_up(device)
    done = "The service is removed." if undo else f"The service has {device}. Next, run swashplate flash."
    finish(as_json, {"host": host, "set_up": not undo}, last_line=f"{host}: {done}")


def flash(
    host: Host,
    project: Project = PROJECT_FILE,
    ssh_port: SshPort = None,
    release: ReleaseFolder = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Put the firmware on a board, over SSH, and say what verdict it has."""
    with opened(project, out, release) as chain:
        serving = chain.flash(host, ssh_port)
    results = {"host": host, **chain.verdict.as_json()}
    finish(as_json, results, last_line=f"{host}: {serving}")
