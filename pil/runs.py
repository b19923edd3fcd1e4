"""One run of the ARM firmware in the closed loop, with the processor's load."""

from dataclasses import replace

import numpy as np

from swashplate.codegen.controllers.library import Library
from swashplate.controller.loop.cab import no_drive_function
from swashplate.controller.loop.closed_loop import Advance, ClosedLoop, unwatched
from swashplate.controller.loop.trace import Trace
from swashplate.plant.scenarios.scenario import Scenario

from .board import emulated_board
from .link import greeted
from .remote import BoardController
from .serial_port import connect
from .timing import Deadlines, Paced, Timing, clocked, counted

PARTIAL = "partial"  # a column of ones that only a trace cut short by its link has
_EMULATOR_TIMEOUT_S = 60.0  # on a busy computer it is slow to start, which is no fault


def marked_partial(trace: Trace) -> Trace:
    return replace(trace, columns=trace.columns | {PARTIAL: np.ones(len(trace))})


def run_pil(
    loop: ClosedLoop,
    library: Library,
    controller: str,
    scenario: Scenario,
    port: str | None = None,
    progress: Advance = unwatched,
    realtime: bool = False,
) -> tuple[Trace, Timing]:
    """In lockstep with the board behind `port`, or with the emulated one."""
    if scenario.controls and not library.interface.tuning:  # The emulator would find no such function to count.
        raise no_drive_function(scenario)

    def drive(board: BoardController) -> tuple[Trace, Deadlines | None]:
        paced = Paced(board, loop.sample_time_s)
        trace = loop.run(paced if realtime else board, scenario, progress)
        return trace, paced.deadlines() if realtime else None

    if port is not None:
        with connect(port, library.build_id) as (link, identity):
            board = BoardController(link, library, controller, timed=True)
            trace, deadlines = drive(board)
        if board.lost:
            trace = marked_partial(trace)
        return trace, replace(clocked(board.steps, identity, loop.sample_time_s), deadlines=deadlines)

    with emulated_board(library.for_board(), library.step_function(controller, bool(scenario.controls))) as emulator:
        link, _ = greeted(emulator, library.build_id, _EMULATOR_TIMEOUT_S)
        board = BoardController(link, library, controller)
        trace, deadlines = drive(board)
        if board.lost:  # not a result of the controller's, so it must not be stored as one
            raise board.lost
        return trace, replace(counted(emulator.counts(), loop.sample_time_s), deadlines=deadlines)
