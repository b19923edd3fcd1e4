"""Saving, restoring and serializing an FMU's state."""

import ctypes

import pytest
from fmpy.fmi1 import FMICallException

from tests.workflow.fmu.importer import Exported, Instance, runs_here, unpacked

pytestmark = runs_here
INPUTS = {"plant": ({"pump_cc": 40}, {"pump_cc": -90}), "controller": ({"ratio_ref": 0.1}, {"ratio_ref": -0.3})}


def serialized(instance):
    state = instance.fmu.getFMUstate()
    content = instance.fmu.serializeFMUstate(state)
    instance.fmu.freeFMUstate(state)
    return content


def restore(instance, state, time):
    instance.fmu.setFMUstate(state)
    instance.time = time


def steps(instance, **inputs):
    return [instance.step(0.03, **inputs) for _ in range(20)]


@pytest.mark.parametrize("role", INPUTS)
def test_a_step_that_is_taken_back_leaves_no_trace(vehicle, role):
    ours, others = INPUTS[role]
    straight, retried = (Instance(getattr(vehicle, role), **ours).start() for _ in range(2))
    capabilities = retried.description.coSimulation
    assert capabilities.canGetAndSetFMUstate and capabilities.canSerializeFMUstate
    for _ in range(20):
        state, time, before = retried.fmu.getFMUstate(), retried.time, retried.read()
        assert retried.step(0.4, **others) != before
        restore(retried, state, time)
        assert retried.read() == before and retried.step(0.03) == straight.step(0.03)
        retried.fmu.freeFMUstate(state)
        assert not state


def test_saving_into_a_state_reuses_its_memory(vehicle):
    plant = Instance(vehicle.plant).start()
    state = plant.fmu.getFMUstate()
    address, later = state.value, plant.step(1, pump_cc=40)
    plant.fmu.fmi2GetFMUstate(plant.fmu.component, ctypes.byref(state))
    plant.step(1)
    restore(plant, state, 1)
    assert state.value == address and plant.read() == later


@pytest.mark.parametrize("inputs", [{"grip": 0}, {"working_hydraulics_pct": 100, "pump_cc": 147, "slope_pct": 20}])
def test_restoring_is_the_way_back_from_an_error_or_a_stall(vehicle, inputs):
    plant = Instance(vehicle.plant).start()
    state = plant.fmu.getFMUstate()
    with pytest.raises(FMICallException):
        plant.step(20, **inputs)
    restore(plant, state, 0)
    assert steps(plant, pump_cc=40) == steps(Instance(vehicle.plant).start(), pump_cc=40)


def test_a_state_from_initialization_takes_new_parameters(vehicle):
    plant = Instance(vehicle.plant)
    state = plant.fmu.getFMUstate()
    plant.start().step(1)
    restore(plant, state, 0)
    plant.set(initial_pump_cc=50)
    assert plant.start()["speed_kmh"] > 1


@pytest.fixture(scope="module")
def mpc(quick, tmp_path_factory):
    return Exported(quick, "mpc", tmp_path_factory.mktemp("mpc"))


@pytest.mark.parametrize(("exported", "index"), [("vehicle", 0), ("vehicle", 1), ("mpc", 1)])
def test_a_serialized_state_goes_on_in_a_library_at_another_address_and_in_a_longer_run(request, exported, index):
    """The MPC's iterations tell whether its solver still has its warm start."""
    file = request.getfixturevalue(exported).files[index]
    inputs = {"pump_cc": 40} if index == 0 else {"ratio_ref": 0.3}
    whole, short = (Instance(unpacked(file), stop_time=stop_s, **inputs).start() for stop_s in (None, 0.6))
    assert steps(whole) == steps(short)
    resumed = Instance(unpacked(file))
    restore(resumed, resumed.fmu.deSerializeFMUstate(serialized(short)), short.time)
    assert steps(resumed) == steps(whole)


def test_a_damaged_or_foreign_state_is_refused(vehicle, rig, capfd):
    good = serialized(Instance(vehicle.plant).start())
    flipped = [good[:place] + bytes([good[place] ^ 1]) + good[place + 1 :] for place in (3, 100, len(good) - 1)]
    foreign = serialized(Instance(rig.plant).start()).ljust(len(good), b"\0")
    for content in (good[:-1], b"", foreign, *flipped):
        with pytest.raises(FMICallException):
            Instance(vehicle.plant).fmu.deSerializeFMUstate(content)
        assert "the state is damaged, or is from another FMU" in capfd.readouterr().out
