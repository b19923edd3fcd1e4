"""Every function, struct and parameter of firmware/drive/ and firmware/monitor/, callable from Python."""

import random
import re
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import cffi

from swashplate.codegen.c_text import hand_written
from swashplate.codegen.controllers.library import generate
from swashplate.codegen.controllers.stack import DRIVE_FOLDERS
from swashplate.common.files import write_atomically
from swashplate.controller.design.pi.tuning import tune_pi
from swashplate.controller.designs import Designs
from swashplate.controller.laws.vehicle.pi import VehiclePi
from swashplate.judge.judging import judge_run
from swashplate.workflow.project.project import load_project
from swashplate.workflow.release.evidence import production_files

PROJECTS = {"vehicle": "tests/quick_forwarder.toml", "rig": "tests/quick.toml"}
KINDS = tuple(PROJECTS)
# The vehicle with other hardware. Between them, these compile every line of the safety code that it does not.
_VARIANTS = {
    "loader": {"SP_TWO_POSITION_MOTOR": 1, "SP_PRESSURE_SENSOR": 0},
    "signless": {"SP_SPEED_HAS_A_SIGN": 0},
    "bare": {"SP_SPEED_HAS_A_SIGN": 0, "SP_PRESSURE_SENSOR": 0},
}
BUILDS = (*KINDS, *_VARIANTS)
FLAGS = ("-std=c99", "-ffp-contract=off", "-DSP_SIMULATION")
_ROOT = Path(__file__).parents[2]
# Here alone, the headers' inline functions become ones that the library exports.
_EXPORTING = "#include <string.h>\n#define static\n#define inline\n"
# And the parameters can be changed, to be those of other hardware.
_CONSTANT_PARAMETERS = re.compile(r"const (?=sp_plausibility_parameters sp_plausibility_data\b)")


def kind_of(build):
    return "vehicle" if build in _VARIANTS else build


@cache
def project_of(kind):
    return load_project(_ROOT / PROJECTS[kind])


def _with_hardware(library, hardware):
    """The parameters stay, so that the tests' figures hold for every build."""
    signals = library.files["sp_signals.h"]
    for macro, value in hardware.items():
        signals, found = re.subn(rf"#define {macro} \d", f"#define {macro} {value}", signals)
        assert found
    return replace(library, files=library.files | {"sp_signals.h": signals})


@cache
def library_of(build):
    """With the names that firmware/ has, and only the law that needs no training."""
    if build in _VARIANTS:
        return _with_hardware(library_of("vehicle"), _VARIANTS[build])
    project = project_of(build)
    estimators = project.estimator_plan.fit() if project.estimator_plan else None
    pi = VehiclePi() if estimators else tune_pi(project.loop, project.design_basis, project.settings.pi, judge_run)
    return generate("sp", Designs(project.stack, {"pi": pi}, estimators))


def _includes(kind):
    folders = (*DRIVE_FOLDERS[kind], *["monitor"] * (kind == "vehicle"))
    return "".join(f'#include "{name}"\n' for each in folders for name in hand_written(each) if name.endswith(".h"))


def _declarations(build, folder):
    """cffi knows the standard types, and takes no function's body, assertion on a size, or constant struct."""
    for name, text in production_files(library_of(build)).items():
        write_atomically(folder / name, re.sub(r"#include <.*>", "", text))
    command, includes = ["cc", *FLAGS, "-E", "-P", "-"], _includes(kind_of(build))
    text = subprocess.run(command, input=includes, cwd=folder, capture_output=True, text=True, check=True).stdout
    text = re.sub(r"(?ms)^static inline (.*?)\n\{.*?^\}", r"\1;", text)
    return re.sub(r"typedef char .*", "", text).replace("extern const ", "extern ")


class Firmware:
    """`sp_health_step` is `health_step` here, `sp_model_data` is `model_data`, and `SP_LAW_OK` is `LAW_OK`."""

    def __init__(self, build, folder, compiler=("cc",), other_files=()) -> None:
        kind = kind_of(build)
        files = production_files(library_of(build)) | {"exports.c": _EXPORTING + _includes(kind)} | dict(other_files)
        for name, text in files.items():
            write_atomically(folder / name, _CONSTANT_PARAMETERS.sub("", text))
        self.project, self.path, self.ffi = project_of(kind), folder / "firmware.so", cffi.FFI()
        sources = [name for name in files if name.endswith(".c")]
        subprocess.run([*compiler, *FLAGS, "-shared", "-fPIC", *sources, "-o", self.path], cwd=folder, check=True)
        self.ffi.cdef(_declarations(build, folder / "declarations"))
        self.library = self.ffi.dlopen(str(self.path))
        self.sample_time_s = self.project.loop.sample_time_s

    def __getattr__(self, name):
        found = getattr(self.library, f"SP_{name}" if name.isupper() else f"sp_{name}")
        setattr(self, name, found)
        return found

    def new(self, struct, **fields):
        """A pointer to one that is zero but for these."""
        return self.ffi.new(f"sp_{struct} *", fields)

    @contextmanager
    def plausibility_with(self, **parameters):
        before = self.copy(self.at(self.plausibility_data))
        try:
            for name, value in parameters.items():
                setattr(self.plausibility_data, name, value)
            yield
        finally:
            self.at(self.plausibility_data)[0] = before[0]

    def copy(self, pointer):
        return self.ffi.new(self.ffi.typeof(pointer), pointer[0])

    def at(self, struct, *members):
        return self.ffi.addressof(struct, *members)

    def numbers(self, value):
        """All that a struct holds, however deep."""
        if not isinstance(value, self.ffi.CData):
            return [value]
        kind = self.ffi.typeof(value)
        if kind.kind == "pointer":
            return []
        parts = value if kind.kind == "array" else (getattr(value, name) for name, _ in kind.fields)
        return [number for part in parts for number in self.numbers(part)]

    def same(self, struct, other, absolute=1e-5):
        return all(close(*pair, absolute) for pair in zip(self.numbers(struct), self.numbers(other), strict=True))

    def floats(self, *values):
        return self.ffi.new("float[]", values)

    def samples(self, duration_s):
        return round(duration_s / self.sample_time_s)


def cases(count):
    """The same source of random numbers, so many times."""
    return [random.Random(0)] * count


ROUNDING_RPM = 0.005  # of a difference between speeds, and of a step that is some times that


def close(found, expected, absolute=1e-5):
    """As far as single precision goes."""
    return abs(found - expected) <= absolute + 2e-5 * abs(expected)


def clamp(value, low, high):
    return min(max(value, low), high)


def share(value):
    return clamp(value, 0, 1)
