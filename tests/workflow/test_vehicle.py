"""The generated C on a real machine. The net is barely trained, so what holds here comes from the limits."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from swashplate import Chain, SwashplateError
from swashplate.codegen.controllers.library import generate
from swashplate.controller.loop.closed_loop import Playback
from swashplate.pil.host import HostController
from swashplate.plant.surrogates.leakage import fit_leakage
from swashplate.plant.surrogates.model import save
from swashplate.plant.surrogates.synthetic import leakage_samples
from swashplate.workflow.logs.standing_verdict import last_comparison
from swashplate.workflow.project.preset_files import PRESETS
from swashplate.workflow.project.project import load_project
from swashplate.workflow.stages.study import differing_samples
from swashplate.workflow.stages.twins import tolerance, twins_of

CYCLES = ["deterministic", "shuttle", "draught", "hill", "creep", "pile", "overload", "part-load", "part-load-eco"]


@pytest.mark.parametrize("controller", ["pi", "mpc", "ann"])
@pytest.mark.parametrize("cycle", CYCLES)
def test_duty_cycles_stay_within_the_machines_limits(quick_forwarder, controller, cycle):
    metrics = quick_forwarder.sil(controller, cycle).metrics
    assert (metrics.failure, metrics.breach, metrics.supervisor) == (None, None, None)


@pytest.mark.parametrize("controller", ["mpc", "ann"])
def test_a_reversal_neither_dwells_in_neutral_nor_passes_the_acceleration_limit(quick_forwarder, controller):
    speed = quick_forwarder.sil(controller, "shuttle").trace["speed_kmh"] / 3.6
    before, after = speed[:-10], speed[10:]  # half a second apart
    gaining = (np.abs(after) - np.abs(before))[before * after >= 0] / 0.5
    assert 0.8 < gaining.max() <= quick_forwarder.project.limits["acceleration_m_s2"]
    assert np.count_nonzero(np.abs(speed[180:260]) < 0.02) <= 5  # a quarter second, for threshold, play and breakaway


def test_hard_braking_before_a_reversal_is_not_taken_for_blocked_wheels(quick_forwarder, tmp_path):
    (tmp_path / "laden.csv").write_text(
        "time_s,speed_ref_kmh,payload_kg\n0,-3,11000\n1,-3,11000\n1,3,11000\n6,3,11000\n"
    )
    trace = quick_forwarder.sil("mpc", str(tmp_path / "laden.csv")).trace
    assert trace["pressure_bar"][trace["speed_kmh"] < 0].max() > 150
    assert np.count_nonzero(np.abs(trace["speed_kmh"]) < 0.3) * 0.05 < 0.7


def test_mpc_tracks_better_than_pi_with_no_offset(quick_forwarder):
    mpc, pi = (quick_forwarder.sil(name).metrics for name in ("mpc", "pi"))
    assert mpc.mse < pi.mse and mpc.max_overshoot_pct <= 10
    assert quick_forwarder.sil("mpc", "draught").metrics.rms_speed_error_kmh < 0.1
    assert quick_forwarder.sil("mpc", "worn").metrics.offset_pct <= 0.5


@pytest.mark.parametrize("controller", ["mpc", "ann"])
def test_a_hill_hold_rolls_back_no_faster_than_it_can_see_and_a_pile_is_let_go(quick_forwarder, controller):
    hold, blind_rpm = (
        quick_forwarder.sil(controller, "creep").trace,
        quick_forwarder.project.machine.sensors.lowest_speed_rpm,
    )
    assert -2 * blind_rpm < hold["motor_rpm"][-200:].min() and hold["motor_rpm"][-200:].max() < blind_rpm / 2
    assert hold["parking_brake_request"][-200:].all()
    pile = quick_forwarder.sil(controller, "pile").trace
    assert np.interp([13, 16.9], pile["time_s"], pile["pressure_bar"]) == pytest.approx([375, 0], abs=45)


@pytest.mark.parametrize("controller", ["mpc", "ann"])
@pytest.mark.parametrize("ratio", [0.1, 0.3, 0.9, -0.5])
def test_a_stop_on_level_ground_ends_in_neutral(quick_forwarder, tmp_path, controller, ratio):
    (tmp_path / "stop.csv").write_text(f"time_s,ratio_ref\n0,{ratio}\n1,{ratio}\n1,0\n30,0\n")
    trace = quick_forwarder.sil(controller, str(tmp_path / "stop.csv")).trace
    assert abs(trace["pump_cc"][-1]) < 0.02 * 147 and abs(trace["motor_rpm"][-1]) < 0.1  # within the deadband


@pytest.mark.parametrize("controller", ["pi", "ann", "mpc"])
@pytest.mark.parametrize("cycle", ["shuttle", "pile", "hill", "draught", "creep", "part-load-eco"])
def test_c_agrees_with_python(quick_forwarder, controller, cycle):
    twins = twins_of(
        HostController(quick_forwarder.library, controller), quick_forwarder.designs.controller(controller)
    )
    quick_forwarder.project.loop.run(twins, quick_forwarder.project.scenario(cycle))
    assert twins.samples > 300 and 0 < twins.worst <= tolerance(controller)


def test_eco_mode_saves_energy_over_the_same_distance_and_pil_agrees_in_every_bit(quick_forwarder):
    plain, eco = (quick_forwarder.sil("mpc", name) for name in ("part-load", "part-load-eco"))
    assert eco.metrics.pump_energy_kj < 0.95 * plain.metrics.pump_energy_kj
    assert eco.metrics.distance_m == pytest.approx(plain.metrics.distance_m, rel=0.01)
    assert not plain.trace["engine_set_rpm"].any()
    assert differing_samples(eco.trace, quick_forwarder.pil("mpc", "part-load-eco").trace) == 0


def test_eco_mode_readies_the_engine_for_a_heavy_vehicle_and_does_not_hunt(tmp_path):
    heavy = (Path(__file__).parents[1] / "quick_forwarder.toml").read_text().replace("22000", "44000")
    (tmp_path / "swashplate.toml").write_text(heavy)
    chain = Chain(tmp_path, tmp_path / "out")
    plain, trace = (chain.sil("mpc", name).trace for name in ("part-load", "part-load-eco"))
    assert np.abs(trace["speed_kmh"] - plain["speed_kmh"]).max() < 0.4
    steady = (trace["time_s"] > 45) & (trace["time_s"] < 70)
    assert np.count_nonzero(np.diff(np.diff(trace["engine_set_rpm"][steady]) > 0)) == 0


def test_the_leakage_estimate_follows_the_plant_and_warns_above_a_projects_own_limit(quick_forwarder):
    designs, project = quick_forwarder.designs, quick_forwarder.project
    strict = generate("strict", replace(designs, estimators=replace(designs.estimators, leakage_limit_l_min=9)))
    trace = project.loop.run(HostController(strict, "mpc"), project.scenario("draught"))
    assert np.abs(trace["leakage_l_min"] - trace["plant_leakage_l_min"]).mean() < 0.2
    assert np.array_equal(trace["leakage_warning"], trace["leakage_l_min"] > 9)
    assert 0 < trace["leakage_warning"].mean() < 1


def edited(tmp_path, old, new):
    text = PRESETS["tractor"].read_text()
    assert old in text
    (tmp_path / "swashplate.toml").write_text(text.replace(old, new))
    return tmp_path / "swashplate.toml"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[115, 150, 145, 125]", "[11, 15, 14, 12]", "the engine is too weak"),
        ("[pi]", '[conditions.machine_ranges]\n"engine.droop_pct" = [0, 5]\n[pi]', "another kind of governor"),
        ("[machine.engine]", "[engine]", r"Write it as \[machine.engine\]"),
        ("[pi]", "[simulation]\nsample_time_s = 1\n[pi]", "sample_time_s = 1 is too long.* 0.05 s suits"),
        ("relief_bar = 340", "relief_bar = 15", r"relief_bar \(15\) must be well above charge_bar"),
        (
            "relief_bar = 340",
            "relief_bar = 34000000",
            "machine.hydraulics.relief_bar = 34000000: it should be less than or equal to 700",
        ),
        ("final_drive_ratio = 42", "final_drive_ratio = 4.2", "the wheels pull"),
        ("mass_kg", "mas_kg", "machine.vehicle.mas_kg is not a known key. Did you mean mass_kg"),
        ('"physical"', '"real"', "machine.model must be one of: paper, physical"),
    ],
)
def test_a_machine_that_cannot_work_is_refused(tmp_path, old, new, message):
    with pytest.raises(SwashplateError, match=message):
        load_project(edited(tmp_path, old, new))


def test_loads_under_which_no_run_can_start_are_named_before_training(tmp_path):
    overloaded = "[conditions.load_ranges]\nengine_demand_rpm = [1000, 1000]\npayload_kg = [50000, 50000]\n[pi]"
    with pytest.raises(
        SwashplateError, match=r"toml: conditions: .* cannot start: .* out of reach.*\nNarrow load_ranges"
    ):
        Chain(edited(tmp_path, "[pi]", overloaded), tmp_path / "out").store.ensure("pi")


def test_what_follows_from_the_machine_can_be_overridden(tractor, tmp_path):
    overrides = "[simulation]\nsample_time_s = 0.02\n[conditions.load_ranges]\nslope_pct = [-1, 1]\n[scenarios]"
    settings = load_project(edited(tmp_path, "[scenarios]", overrides)).settings
    assert settings.simulation.sample_time_s == 0.02 != tractor.loop.sample_time_s
    assert settings.conditions.load_ranges == tractor.settings.conditions.load_ranges | {"slope_pct": (-1, 1)}


def test_a_scenario_may_demand_ground_speed(quick_forwarder, tmp_path):
    (tmp_path / "road.csv").write_text("time_s;speed_ref_kmh;slope_pct\n0;3;0\n2;3;0\n2;6,5;2\n15;6,5;2\n")
    trace = quick_forwarder.sil("mpc", str(tmp_path / "road.csv")).trace
    assert trace["speed_kmh"][-1] == pytest.approx(6.5, rel=0.005)


def test_the_cradle_sensor_runs_with_constants_and_an_unmapped_input_is_refused(
    quick_forwarder, tmp_path, pytestconfig
):
    text = (pytestconfig.rootpath / "examples/cradle-sensor/swashplate.toml").read_text()
    save(sensor := fit_leakage(leakage_samples(60)), tmp_path / "cradle.json")
    (tmp_path / "swashplate.toml").write_text(text.replace("recess_outlet_pct = 60", ""))
    with pytest.raises(SwashplateError, match="the input recess_outlet_pct is not mapped"):
        load_project(tmp_path)

    (tmp_path / "swashplate.toml").write_text(text)
    designs = replace(quick_forwarder.designs, estimators=load_project(tmp_path).estimator_plan.fit())
    project = quick_forwarder.project
    trace = project.loop.run(HostController(generate("cradle", designs), "mpc"), project.scenario("draught"))
    bar, rpm, pump_cc = trace.table("sensed_pressure_bar", "sensed_pump_rpm", "pump_cc")[200]
    expected = sensor.predict([bar + 20, 20, rpm, 100 * (pump_cc / 147 - 0.02) / 0.98, 30, 60]).sum()
    assert trace["leakage_l_min"][200] == pytest.approx(expected, rel=0.01)


def test_compare_finds_no_error_in_its_own_log_and_finds_a_heavier_machine(quick_forwarder, tmp_path):
    project, run = quick_forwarder.project, quick_forwarder.sil("mpc", "shuttle")
    heavier = replace(project.scenario("shuttle"), parameters={"mass": 1.3})
    # A log's loads are read as straight lines, and the loop works the parking brake in steps.
    commands = [each._replace(parking_brake_request=0) for each in run.trace.commands()]
    (tmp_path / "same.csv").write_text(project.loop.run(Playback(commands), project.scenario("shuttle")).to_csv())
    (tmp_path / "heavy.csv").write_text(project.loop.run(Playback(commands), heavier).to_csv())

    chain = Chain(project.source, tmp_path / "out")
    assert last_comparison(chain) is None
    assert chain.compare(tmp_path / "same.csv")["errors"]["pressure_bar"]["worst"] < 0.01
    assert chain.compare(tmp_path / "heavy.csv")["errors"]["pressure_bar"]["rms"] > 10
    assert last_comparison(chain).model_dump(mode="json") == json.loads(
        (tmp_path / "out/comparison/results.json").read_text()
    )
    assert last_comparison(Chain("tractor", tmp_path / "out")) is None


def test_run_on_a_vehicle_with_a_fixed_motor(tmp_path):
    quickly = "[pi]\nkp = 0.1\nki_per_s = 0.9\nramp_pct = 85\n[mpc]\ntuning_runs = 0\n"
    quickly += "[training]\nhidden_units = [6]\ndagger_rounds = 1"
    results = Chain(edited(tmp_path, "[pi]", quickly), tmp_path / "out").run()
    assert results["checks_passed"] and {row["scenario"] for row in results["rows"]} == {
        "stochastic",
        *CYCLES,
        "y-cycle",
        "road",
    }
    assert not any(row["failure"] for row in results["rows"] if row["controller"] == "mpc")
    shuttle = np.genfromtxt(tmp_path / "out/traces/shuttle.mpc.csv", delimiter=",", names=True)
    assert set(shuttle["motor_cc"]) == {np.float32(42.4)}
    assert np.interp([8, 18], shuttle["time_s"], shuttle["ratio"] - shuttle["ratio_ref"]) == pytest.approx(0, abs=0.01)
    assert "Eco mode on the part-load cycle" in (tmp_path / "out/report.html").read_text()
