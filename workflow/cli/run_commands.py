"""`sil`, `pil` and `hil`: one run of one controller."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from swashplate.common.errors import SwashplateError
from swashplate.common.files import write_atomically
from swashplate.common.ownership import Mark, check_replaceable
from swashplate.workflow.project.preset_files import PROJECT_FILE
from swashplate.workflow.report.board_tables import timing_table
from swashplate.workflow.report.summary import wrapped

from .plot_files import check_plot_file, write_plot
from .shared import ChosenController, Gear, Json, Out, Project, ReleaseFolder, Sheet, finish, opened

if TYPE_CHECKING:
    from swashplate.workflow.api import Chain, Run

ControllerName = Annotated[
    str | None, typer.Option(help="pi, mpc, ann or ann-paper.  [default: ann, or the release's own]")
]
ScenarioName = Annotated[str, typer.Option(help="A scenario's name, a campaign's run such as unseen:17, or a file.")]
TraceFile = Annotated[Path | None, typer.Option(help="Write every sample to this CSV file.")]
PlotFile = Annotated[Path | None, typer.Option(help="Draw the run in this PNG, SVG or PDF file.")]
_SIMULATED_FRAMES = Mark(rb"\A\([\d.]+\) simulated ")


def sil(
    project: Project = PROJECT_FILE,
    controller: ControllerName = None,
    scenario: ScenarioName = "deterministic",
    sheet: Sheet = None,
    trace: TraceFile = None,
    plot: PlotFile = None,
    release: ReleaseFolder = None,
    gear: Gear = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Run the generated C on this computer."""
    _check_files(trace, plot)
    with opened(project, out, release, gear) as chain:
        result = chain.sil(controller, scenario, sheet)
    _show(chain, result, trace, plot, as_json)


def pil(
    project: Project = PROJECT_FILE,
    controller: ControllerName = None,
    scenario: ScenarioName = "deterministic",
    port: Annotated[str | None, typer.Option(help="A board's serial port.  [default: an emulated board]")] = None,
    realtime: Annotated[bool, typer.Option("--realtime", help="Run in real time, and count missed deadlines.")] = False,
    sheet: Sheet = None,
    trace: TraceFile = None,
    plot: PlotFile = None,
    release: ReleaseFolder = None,
    gear: Gear = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Run the ARM firmware in the loop, over a serial line."""
    _check_files(trace, plot)
    with opened(project, out, release, gear) as chain:
        result = chain.pil(controller, scenario, port, realtime, sheet)
    _show(chain, result, trace, plot, as_json)


def hil(
    project: Project = PROJECT_FILE,
    controller: ChosenController = None,
    scenario: ScenarioName = "y-cycle",
    can: Annotated[
        str | None,
        typer.Option(
            metavar="INTERFACE:CHANNEL", help="A real ECU's bus, such as socketcan:can0.  [default: lock step]"
        ),
    ] = None,
    sheet: Sheet = None,
    trace: TraceFile = None,
    plot: PlotFile = None,
    log: Annotated[Path | None, typer.Option(help="Write the frames to this file, as candump does.")] = None,
    release: ReleaseFolder = None,
    gear: Gear = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Run the ECU's node in the loop, over CAN."""
    _check_files(trace, plot)
    if log:
        check_replaceable(log, "a log of `hil`", _SIMULATED_FRAMES.is_on, "Name another file.")
        if log.resolve() in (each.resolve() for each in (trace, plot) if each):
            raise SwashplateError(f"{log} cannot be both the log and the trace or plot. Name another file.")
    with opened(project, out, release, gear) as chain:
        result = chain.hil(controller, scenario, can, sheet)
    assert result.bus
    lines = [wrapped(result.bus.in_words())]
    if log:
        write_atomically(log, result.bus.candump())
        lines.append(f"Log: {log}")
    _show(chain, result, trace, plot, as_json, *lines)


def _check_files(trace: Path | None, plot: Path | None) -> None:
    from swashplate.controller.loop.trace import is_trace_file

    if trace:
        check_replaceable(trace, "a trace", is_trace_file, "Name another file.")
    if plot and trace and plot.resolve() == trace.resolve():
        raise SwashplateError(f"{plot} cannot be both the trace and the plot. Name another file.")
    if plot:
        check_plot_file(plot)


def _show(chain: "Chain", result: "Run", trace: Path | None, plot: Path | None, as_json: bool, *more: str) -> None:
    from swashplate.workflow.report.run_tables import run_table

    if result.partial:
        trace = trace or chain.folder.path / "partial" / f"{result.controller}-{time.strftime('%Y%m%d-%H%M%S')}.csv"
        print(f"{result.metrics.failure}.\nThe partial trace is kept in {trace}.", file=sys.stderr)
    mishaps = result.metrics.mishaps
    causes = [
        f"with no lasting fault, the supervisor {what}" if kind == "supervisor" else what
        for kind, what in mishaps.items()
    ]
    lines = [wrapped(f"FAIL: {'; '.join(causes)}.")] if mishaps else []
    lines += more
    if trace:
        write_atomically(trace, result.trace.to_csv())
        lines.append(f"Trace: {trace}")
    if plot:
        write_plot(plot, result, chain.project.machine)
        lines.append(f"Plot: {plot}")
    tables = [run_table(result.row, on_a_bus=result.bus is not None)]
    if result.timing and result.timing.step_time_s:
        tables.append(timing_table(result.controller, result.timing))
    opening = f"{result.controller} on {result.scenario}: {'FAIL' if mishaps else 'PASS'}"
    finish(as_json, result.summary(), *tables, opening=opening, last_line="\n".join(lines), passed=not mishaps)
