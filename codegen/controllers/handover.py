"""What an ECU team needs beside the C: an interface sheet, and test vectors with their self-test."""

import struct
from collections.abc import Mapping

from swashplate.codegen.c_text import hand_written, inside, prefixed, render
from swashplate.common.signal import ANY
from swashplate.controller.designs import Designs
from swashplate.controller.loop.trace import Trace
from swashplate.controller.parameters.checks import ARMING_S
from swashplate.plant.drive_signals import DriveInputs, DriveOutputs
from swashplate.plant.signals import Command, Measurement, layout
from swashplate.plant.vehicle.vehicle import Vehicle

from .drive import default_tuning_file, drive_sheet
from .gears import prefixed_for_gear, tuning_of_copy
from .interface import codes_of
from .library import Library, c_name

_VEHICLE_CODES = ("active_limit", "wear_state", "failed_signals", "monitor_findings")
_DRIVE_LAYOUT = layout(DriveInputs) + layout(DriveOutputs) + layout(Command)


def handover_files(
    library: Library, designs: Designs, recordings: Mapping[tuple[int, str, bool], Trace], chosen: str
) -> dict[str, str]:
    """`recordings` are of the C from key-on: by gear, by controller, and by whether it has its drive function.

    The sheet's examples use the `chosen` controller.
    """
    tuning, gears = library.interface.tuning, library.interface.gears
    files, tests = inside("selftest", hand_written("ports/selftest")), []
    for (gear, controller, drive), trace in recordings.items():
        name = c_name(controller)
        tests.append(f"gear{gear}_" * (gear > 1) + name + "_drive" * drive)
        files[f"selftest/sp_{tests[-1]}_vectors.c"] = render(
            "drive_vectors.c" if drive else "vectors.c",
            name=name,
            test=tests[-1],
            gear=gear,
            samples=_drive_samples(trace) if drive else _samples(trace),
        )
    files["selftest/sp_selftest.h"] = render("sp_selftest.h", tests=tests, drives=bool(tuning))
    files["selftest/main.c"] = render("selftest_main.c", controllers=tests)
    files = prefixed(files, library.prefix)
    for gear in range(1, gears + 1) if tuning else ():
        files |= prefixed_for_gear(default_tuning_file(tuning_of_copy(tuning, gear)), library.prefix, gear)

    machine = designs.stack.machine
    count = len(recordings[1, chosen, False])
    sheet = render(
        "interface.md",
        prefix=library.prefix,
        PREFIX=library.prefix.upper(),
        build_id=library.build_id,
        controllers=list(map(c_name, library.controllers)),
        gears=gears,
        example=c_name(chosen),
        period_s=designs.stack.sample_time_s,
        unbounded=ANY,
        arming_s=ARMING_S,
        sheet=machine.sheet if isinstance(machine, Vehicle) else None,
        records={
            "measurement": [machine.signals[name] for name in Measurement._fields],
            "command": [machine.signals[name] for name in Command._fields],
        },
        codes=codes_of("mode", "status", *(_VEHICLE_CODES if tuning else ())),
        osqp=any(name.startswith("osqp/") for name in library.files),
        samples=count,
        vector_kb=round(count * struct.calcsize(layout(Measurement) + layout(Command)) / 1000),
        drive_vector_kb=round(len(recordings.get((1, chosen, True), ())) * struct.calcsize(_DRIVE_LAYOUT) / 1000),
        **(drive_sheet(machine, tuning) if tuning else {}),
    )
    return files | {"README.md": sheet}


def _samples(trace: Trace) -> list[tuple[str, str]]:
    return list(zip(map(_words, trace.measurements), map(_words, trace.commands()), strict=True))


def _drive_samples(trace: Trace) -> list[tuple[str, str]]:
    assert trace.operation
    samples = zip(trace.operation.inputs, trace.operation.outputs, trace.commands(), strict=True)
    return [(_words(inputs), f"{_words(outputs)}, {_words(command)}") for inputs, outputs, command in samples]


def _words(record: Measurement | Command | DriveInputs | DriveOutputs) -> str:
    packed = struct.pack(f"<{layout(type(record))}", *record)
    return ", ".join(f"{word:#x}" if word > 0xFFFF else str(word) for (word,) in struct.iter_unpack("<I", packed))
