"""What an ECU team needs beside the C: an interface sheet, and test vectors with their self-test."""

import struct
from collections.abc import Mapping

from swashplate.codegen.c_text import hand_written, inside, prefixed, render
from swashplate.common.signal import ANY
from swashplate.controller.designs import Designs
from swashplate.controller.loop.trace import Trace
from swashplate.controller.parameters.checks import ARMING_S
from swashplate.plant.drive_signals import DriveInputs, DriveOutputs
from swashplate.plant.signals import Command, Failed, Finding, Limit, Measurement, Mode, Status, WearState, layout
from swashplate.plant.vehicle.vehicle import Vehicle

from .drive import default_tuning_file, drive_sheet
from .library import Library, c_name

_DRIVE_LAYOUT = layout(DriveInputs) + layout(DriveOutputs) + layout(Command)


def handover_files(
    library: Library, designs: Designs, recordings: Mapping[str, Trace], operated: Mapping[str, Trace], chosen: str
) -> dict[str, str]:
    """`recordings` are of each controller's C, from key-on, and `operated` of its drive function, on a vehicle.

    The sheet's examples use the `chosen` one.
    """
    names = [c_name(controller) for controller in recordings]
    drives = [c_name(controller) for controller in operated]
    tuning = library.interface.tuning
    files = {
        **(default_tuning_file(tuning) if tuning else {}),
        **inside("selftest", hand_written("ports/selftest")),
        "selftest/sp_selftest.h": render("sp_selftest.h", controllers=names, drives=drives),
        "selftest/main.c": render("selftest_main.c", controllers=[*names, *(f"{name}_drive" for name in drives)]),
    }
    for name, trace in zip(names, recordings.values(), strict=True):
        samples = zip(map(_words, trace.measurements), map(_words, trace.commands()), strict=True)
        files[f"selftest/sp_{name}_vectors.c"] = render("vectors.c", name=name, samples=samples)
    for name, trace in zip(drives, operated.values(), strict=True):
        files[f"selftest/sp_{name}_drive_vectors.c"] = render(
            "drive_vectors.c", name=name, samples=_drive_samples(trace)
        )

    machine = designs.stack.machine
    count = len(recordings[chosen])
    sheet = render(
        "interface.md",
        prefix=library.prefix,
        PREFIX=library.prefix.upper(),
        build_id=library.build_id,
        controllers=names,
        example=c_name(chosen),
        period_s=designs.stack.sample_time_s,
        unbounded=ANY,
        arming_s=ARMING_S,
        sheet=machine.sheet if isinstance(machine, Vehicle) else None,
        records={
            "measurement": [machine.signals[name] for name in Measurement._fields],
            "command": [machine.signals[name] for name in Command._fields],
        },
        codes={"mode": list(Mode), "status": list(Status)}
        | ({"limit": list(Limit), "wear": list(WearState)} if tuning else {}),
        failed_bits=list(Failed),
        finding_bits=list(Finding),
        osqp=any(name.startswith("osqp/") for name in library.files),
        samples=count,
        vector_kb=round(count * struct.calcsize(layout(Measurement) + layout(Command)) / 1000),
        drive_vector_kb=round(len(operated.get(chosen, ())) * struct.calcsize(_DRIVE_LAYOUT) / 1000),
        **(drive_sheet(machine, tuning) if tuning else {}),
    )
    return prefixed(files, library.prefix) | {"README.md": sheet}


def _drive_samples(trace: Trace) -> list[tuple[str, str]]:
    assert trace.operation
    samples = zip(trace.operation.inputs, trace.operation.outputs, trace.commands(), strict=True)
    return [(_words(inputs), f"{_words(outputs)}, {_words(command)}") for inputs, outputs, command in samples]


def _words(record: Measurement | Command | DriveInputs | DriveOutputs) -> str:
    packed = struct.pack(f"<{layout(type(record))}", *record)
    return ", ".join(f"{word:#x}" if word > 0xFFFF else str(word) for (word,) in struct.iter_unpack("<I", packed))
