"""One run of the compiled C in the closed loop, with the processor's load where the target can tell it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..codegen.library import Library
from ..controller.loop import Advance, ClosedLoop, unwatched
from ..controller.trace import Trace
from ..plant.scenario import Scenario
from ..plant.units import Array
from .board import emulated_board
from .link import BoardController, connect

_NOMINAL_INSTRUCTION_S = 1e-9  # one for each cycle at the BeagleBone Black's 1 GHz


@dataclass(frozen=True)
class Spread:
    mean: float
    worst: float

    @classmethod
    def of(cls, values: Array) -> "Spread":
        return cls(float(np.mean(values)), float(np.max(values)))


@dataclass(frozen=True)
class Timing:
    target: Literal["emulator", "port"]
    method: str
    step_time_s: Spread
    cpu_load_pct: Spread
    instructions: Spread | None = None
    scalar_float_instructions: Spread | None = None


def run_pil(
    loop: ClosedLoop,
    library: Library,
    controller: str,
    scenario: Scenario,
    port: str | None = None,
    progress: Advance = unwatched,
) -> tuple[Trace, Timing]:
    """In lockstep with the board behind `port`, or with the emulated one."""

    def run_on(device: str) -> tuple[Trace, Array]:
        with connect(device, library.build_id) as link:
            board = BoardController(link, controller)
            return loop.run(board, scenario, progress), np.array(board.step_times_s)

    def load(times_s: Array) -> tuple[Spread, Spread]:
        return Spread.of(times_s), Spread.of(100 * times_s / loop.sample_time_s)

    if port is not None:
        trace, times_s = run_on(port)
        return trace, Timing(
            "port", f"by the clock of whatever runs behind {port}, one clock read included", *load(times_s)
        )
    with emulated_board(library.for_board(), library.step_function(controller)) as board:
        trace, _ = run_on(board.port)
        counts = board.counts()
    instructions, scalar_float = counts.instructions.astype(float), counts.scalar_float.astype(float)
    method = "nominal: exact instruction counts on an emulated Cortex-A8, at one instruction a cycle and 1 GHz"
    return trace, Timing(
        "emulator",
        method,
        *load(instructions * _NOMINAL_INSTRUCTION_S),
        Spread.of(instructions),
        Spread.of(scalar_float),
    )
