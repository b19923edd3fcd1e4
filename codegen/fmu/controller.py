"""A controller's FMU: the library's C as it is, with the signals of that build."""

import re
from dataclasses import replace

from swashplate.codegen.c_text import hand_written, render
from swashplate.codegen.controllers.library import Library, c_name
from swashplate.common.signal import SWITCH, Signal
from swashplate.common.units import Array
from swashplate.controller.parameters.tuning import OF_THE_CONTROLLER_ALONE
from swashplate.plant.drive_signals import COUNTS, DriveInputs, DriveOutputs
from swashplate.plant.machine import Machine
from swashplate.plant.model import ENGINE_DEMAND
from swashplate.plant.signals import Command, Measurement, signals_of
from swashplate.plant.simulate.trim import settle

from .model import Model, Variable, initial_displacements, with_names

_KEY_ON = Signal("key_on", "", "1 starts as an ECU does, 0 takes over a running machine", SWITCH, is_integer=True)


def controller_model(
    library: Library, controller: str, machine: Machine, nominal_loads: Array, drive: bool = False
) -> Model:
    """With the `drive` function around it, or alone. The FMU counts its own samples, so the counts are no inputs."""
    interface, name = library.interface, c_name(controller)
    starts = _at_rest(machine, nominal_loads)
    starts |= {"engine_lever_rpm": starts.get(ENGINE_DEMAND, 0.0), "seat": 1}
    given, inputs = (DriveInputs, interface.drive_inputs) if drive else (Measurement, interface.measurement)
    signals = signals_of(DriveOutputs) | signals_of(Command) | signals_of(given)
    outputs = [*(interface.drive_outputs if drive else ()), *interface.command]
    tunable = {name: each for name, each in interface.tuning.items() if drive or name.endswith(OF_THE_CONTROLLER_ALONE)}
    taking_over = [*initial_displacements(machine.plant.actuators), Variable(_KEY_ON, "parameter", checked=True)]
    variables = [
        *(_input(signals[each], starts.get(each, 0.0)) for each in inputs if each not in COUNTS),
        *[Variable(interface.gear_input, "input", library.gear, checked=True)] * (interface.gears > 1),
        *(Variable(signals[each], "output", sampled=True) for each in outputs),
        *([] if drive else taking_over),
        *(Variable(each, "parameter", each.default or 0.0, checked=True) for each in tunable.values()),
    ]
    simulation = library.simulation_flag.removeprefix("-D")
    glue = render(
        "fmu_controller.h",
        prefix=library.prefix,
        name=name,
        simulation=simulation,
        interface=interface,
        counts=COUNTS,
        drive=drive,
        tunable=tunable,
        has_last_qp=controller == "mpc" and f"{library.prefix}_active_set.h" in library.files,
    )
    files = _library_files(library, simulation)
    return Model(
        identifier=f"{library.prefix}_{name}{'_drive' * drive}",
        description=f"The controller {controller} of {library.prefix} with its supervisor, build {library.build_id}",
        sample_time_s=interface.sample_time_s,
        variables=variables,
        files=files | hand_written("ports/fmu", "controller_model.h") | {"model.h": glue},
        external_names=_prefixed_names("\n".join(files.values()), library.prefix),
    )


def _at_rest(machine: Machine, loads: Array) -> dict[str, float]:
    """What the controller reads in neutral. Rounded, since users see these in a dialog."""
    plant = machine.plant
    readings = settle(plant, plant.actuators.at_stroke(0.0), loads).readings
    values = readings._asdict() | plant.named_loads(loads)
    return {name: round(float(value), 2) + 0.0 for name, value in values.items()}


def _input(signal: Signal, start: float) -> Variable:
    """The supervisor judges the readings itself: NaN is how a failed sensor is told to it."""
    if signal.is_integer:
        return Variable(replace(signal, valid=SWITCH), "input", start, checked=True)
    return Variable(signal, "input", start)


def _prefixed_names(code: str, prefix: str) -> list[str]:
    """All but the macros. The library's external names are among them, and renaming the others does no harm."""
    name = re.compile(rf"\b{prefix}_\w+\b(?!\.[ch]\b)")
    macros = re.findall(r"^\s*#\s*(?:define\s+\w+|(?:if|elif).*)", code, re.MULTILINE)
    return sorted(set(name.findall(code)) - set(name.findall("\n".join(macros))))


def _library_files(library: Library, simulation: str) -> dict[str, str]:
    """FMI 2.0 has no way to ask an importer for a macro, so each unit defines the one that adds `_start`."""
    files = {f"c/{name}": text for name, text in library.files_without_board.items()}
    ours = [name for name in files if name.endswith(".c") and not name.startswith("c/osqp/")]
    ours += [name for name in files if name.endswith("/osqp_configure.h")]  # OSQP's own files stay as they are
    return files | {name: with_names(name, f"#define {simulation}\n{files[name]}") for name in ours}
