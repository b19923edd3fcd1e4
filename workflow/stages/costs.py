"""What the production C costs on each processor: memory from its objects, and instructions from emulated runs."""

from collections.abc import Sequence
from dataclasses import replace

from swashplate.codegen.controllers.footprint import Footprint, footprint, row_name
from swashplate.codegen.controllers.library import Library
from swashplate.pil.processors import A8, M4F, Processor
from swashplate.pil.replay import Recorder
from swashplate.plant.scenarios.scenario import Scenario
from swashplate.plant.scenarios.switches import ECO, always_on
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.project.project import Project
from swashplate.workflow.results import Costs

from .key_on_drive import key_on_drive, key_on_with_controls

_OPERATOR_RUNS = 3


def counted_runs(project: Project, drive: bool) -> list[Scenario]:
    """For a controller alone, or for a vehicle's drive function. Eco mode only adds work, so there it is always on."""
    machine, period_s = project.machine, project.loop.sample_time_s
    if not (drive and isinstance(machine, Vehicle)):
        return [key_on_drive(project.families, period_s), *map(project.scenario, ("deterministic", "stochastic"))]
    runs = (project.scenario(f"operator:{run}") for run in range(_OPERATOR_RUNS))
    in_eco_mode = (replace(run, switches={**run.switches, ECO: always_on()}) for run in runs)
    return [key_on_with_controls(machine, project.families, period_s), *in_eco_mode]


def _recorded(project: Project, library: Library, controller: str, runs: Sequence[Scenario]) -> Recorder:
    recorder = Recorder(library, controller, drive=bool(runs[0].controls))
    for run in runs:
        project.loop.run(recorder, run)
    return recorder


def costs(project: Project, library: Library) -> Costs:
    forms = (False, True) if isinstance(project.machine, Vehicle) else (False,)
    runs = {drive: counted_runs(project, drive) for drive in forms}
    wholes = [(controller, drive) for drive in forms for controller in library.controllers]
    recorders = {row_name(name, drive): _recorded(project, library, name, runs[drive]) for name, drive in wholes}

    def on(processor: Processor) -> Footprint:
        memory = footprint(library, wholes, processor.flags)
        worst = {name: int(recorder.replay(processor).instructions.max()) for name, recorder in recorders.items()}
        return replace(
            memory, controllers=[replace(each, worst_instructions=worst[each.name]) for each in memory.controllers]
        )

    return Costs(**vars(on(A8)), cortex_m4f=on(M4F))
