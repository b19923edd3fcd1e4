"""What the firmware costs in time and memory, as tables that say what kind of target the figures are of."""

from typing import TYPE_CHECKING

from .summary import Cell, Table, number

if TYPE_CHECKING:
    from swashplate.codegen.controllers.footprint import Footprint, Usage
    from swashplate.pil.rows import ArmCost
    from swashplate.pil.timing import Timing
    from swashplate.workflow.results import Costs

_ROWS = {
    "instructions": ("instructions", 1),
    "scalar_float_instructions": ("of them scalar float", 1),
    "estimated_cycles": ("cycles, estimated", 1),
    "step_time_s": ("step µs", 10**6),
    "cpu_load_pct": ("CPU load %", 1),
    "first_call_s": ("first call µs, with one clock read", 10**6),
    "link_latency_s": ("link latency µs, there and back", 10**6),
}


def timing_table(controller: str, timing: "Timing") -> Table:
    cells = [
        [Cell(title), *(Cell(number(figure * scale)) for figure in (spread.mean, spread.p99, spread.worst))]
        for key, (title, scale) in _ROWS.items()
        if (spread := getattr(timing, key))
    ]
    notes = [f"Times are {timing.method}."]
    if board := timing.board:
        speeds = " to ".join(f"{mhz:g}" for mhz in dict.fromkeys(board.cpu_mhz or ()))
        notes += [
            f"The target calls itself: {board.model or 'no model'}; {board.kernel or 'no kernel'}; "
            + (f"{speeds} MHz." if speeds else "CPU frequency unknown."),
            "If it is an emulator, these times say nothing about a board.",
        ]
    if deadlines := timing.deadlines:
        notes += [
            f"In real time, {deadlines.missed} of {deadlines.samples} deadlines were missed. "
            f"The latest command came {number(1000 * deadlines.worst_response_s)} ms after its sample."
        ]
    where = {"emulator": "the emulated Cortex-A8", "port": "the target behind the serial port"}[timing.target]
    return Table(f"Timing of {controller} on {where}", ["", "mean", "99th percentile", "worst"], cells, notes)


def cost_note(arm: "ArmCost") -> str:
    return (
        f"On the Cortex-A8: {arm.bytes:,} bytes, and at most {arm.instructions:,} ARM instructions a call, "
        f"{arm.scalar_float_instructions:,} of them scalar float."
    )


def footprint_tables(costs: "Costs") -> list[Table]:
    return [*_footprint_tables(costs, "Cortex-A8"), *_footprint_tables(costs.cortex_m4f, "Cortex-M4F")]


def _footprint_tables(footprint: "Footprint", processor: str) -> list[Table]:
    def row(usage: "Usage", *more: int | None) -> list[Cell]:
        figures = usage.flash_bytes, usage.ram_bytes, usage.stack_bytes, *more
        return [Cell(usage.name), *(Cell(f"{each:,}") for each in figures)]

    sizes = ["", "flash", "RAM", "worst-case stack"]
    return [
        Table(
            f"Each module, in bytes on the {processor}",
            sizes,
            list(map(row, footprint.modules)),
            ["A module's stack includes its callees, except the control law, which it calls through a pointer."],
        ),
        Table(
            f"Each controller with all that it links, in bytes on the {processor}",
            [*sizes, "worst step, instructions"],
            [row(each, each.worst_instructions) for each in footprint.controllers],
            [
                f"Not counted in the bytes, from the C library: {', '.join(footprint.not_counted) or 'nothing'}.",
                "The worst step is the longest seen on the emulator, and not a bound.",
            ],
        ),
    ]
