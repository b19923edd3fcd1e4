"""One run of a node in the closed loop, over CAN."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass

from swashplate.codegen.ecu.messages import frame_bits
from swashplate.codegen.ecu.node import Node
from swashplate.common.errors import SwashplateError
from swashplate.controller.loop.closed_loop import Advance, ClosedLoop, unwatched
from swashplate.controller.loop.trace import Trace
from swashplate.plant.scenarios import switches
from swashplate.plant.scenarios.controls import CALIBRATE
from swashplate.plant.scenarios.scenario import Scenario

from .can_drive import CanDrive, Frame
from .can_lock_step import LockStep
from .can_real_time import Lateness, RealTime, opened_bus
from .runs import marked_partial


@dataclass(frozen=True)
class BusRecord:
    frames: Sequence[Frame]
    load_pct: float  # with the most stuff bits that the frames could have
    lateness: Lateness | None  # None in lock step

    def candump(self) -> str:
        return "".join(frame.as_candump() for frame in self.frames)

    def summary(self) -> dict[str, object]:
        late = asdict(self.lateness) if self.lateness else {}
        return {"real_time": bool(late), "frames": len(self.frames), "load_pct": self.load_pct, **late}

    def in_words(self) -> str:
        carried = f"The bus carried {len(self.frames):,} frames, a load of {self.load_pct:.1f} %"
        if not (late := self.lateness):
            return f"{carried}, in lock step."
        return (
            f"{carried}. {late.late_frames:,} of the ECU's were late, the worst by {1000 * late.worst_lateness_s:.0f} "
            f"ms. This computer was late with {late.late_inputs:,} samples."
        )


def check_runs_on_a_bus(scenario: Scenario, can: str | None) -> None:
    if not scenario.controls:
        raise SwashplateError(
            f"{scenario.name} gives a ratio or a speed, and an ECU takes the operator's controls. "
            "Choose y-cycle, road, or a file with drive_pedal_pct and direction."
        )
    if CALIBRATE in scenario.switches:
        raise SwashplateError(f"{scenario.name} asks for a calibration, which a node takes only over XCP. Use sil.")
    if can is not None and scenario.tuning_seed is not None:
        raise SwashplateError(f"{scenario.name} draws a tuning of its own, which a real ECU lacks. Leave out --can.")
    if can is not None and (resets := [name for name in switches.RESETS if name in scenario.faults]):
        raise SwashplateError(f"{scenario.name} has {resets[0]}, and a real ECU cannot be reset. Leave out --can.")


def run_hil(
    loop: ClosedLoop, node: Node, scenario: Scenario, can: str | None = None, progress: Advance = unwatched
) -> tuple[Trace, BusRecord]:
    """In real time with the ECU on the bus `can`, or else in lock step with the node's C."""
    bitrate = node.settings.bitrate
    with ExitStack() as stack:
        real = None if can is None else RealTime(node, stack.enter_context(opened_bus(can, bitrate)))
        drive = CanDrive(node, real or LockStep(node))
        trace = loop.run(drive, scenario, progress)
    if drive.lost:
        trace = marked_partial(trace)
    bits = sum(frame_bits(each.id, len(each.data)) for each in drive.frames)
    load_pct = 100 * bits / (bitrate * max(len(trace), 1) * loop.sample_time_s)
    return trace, BusRecord(drive.frames, load_pct, real.lateness if real else None)
