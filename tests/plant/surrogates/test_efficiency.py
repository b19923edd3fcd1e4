from itertools import product

import numpy as np
import pytest

from swashplate.common.errors import SwashplateError
from swashplate.plant.surrogates import synthetic
from swashplate.plant.surrogates.design import Envelope, factorial, factorial_rows
from swashplate.plant.surrogates.efficiency import fit_efficiency
from swashplate.plant.surrogates.model import load, save, score
from swashplate.plant.surrogates.planner import next_points
from swashplate.plant.surrogates.roles import assign_roles
from swashplate.plant.surrogates.samples import from_arrays, read_samples

MAP = synthetic.efficiency_samples()
TRUTH = synthetic.transmission_efficiency(MAP.points)


def fit(points, percent, inputs=MAP.inputs):
    return fit_efficiency(from_arrays(inputs, ["eta"], points, percent))


@pytest.fixture(scope="module")
def from_27():
    return fit_efficiency(MAP, factorial=True)


@pytest.mark.parametrize(
    ("name", "inputs", "rows", "limit"),
    [
        ("synthetic_hst", ["speed_rpm", "ratio_pct", "load_bar"], 27, 1.0),
        ("swashplate_pump", ["displacement_cc", "pressure_bar", "viscosity_cSt"], 18, 1.05),
        ("hydromechanical_cvt", ["speed_rpm", "speed_ratio", "torque_in_Nm"], 27, 0.9),
    ],
)
def test_reference_maps_from_their_factorials(shared_data, name, inputs, rows, limit):
    samples = read_samples(shared_data / "efficiency" / f"{name}.csv", inputs, ["efficiency_pct"])
    model = fit_efficiency(samples, factorial=True)
    assert len(model.points) == rows
    assert model.validation.scores()[0].rmse <= limit
    assert model.validation.coverage[0] >= 0.9


def test_27_points_give_the_map_and_a_band_that_holds_it(from_27):
    assert score(TRUTH, from_27.predict(MAP.points)[:, 0]).rmse < 0.6
    low, high = from_27.band(MAP.points)
    assert np.mean((low <= MAP.measured) & (high >= MAP.measured)) > 0.9
    assert np.mean(high - low) < 4


def test_the_band_widens_where_the_noise_grows_at_low_load():
    light, everywhere = [], []
    for seed in range(6):
        random = np.random.default_rng(seed)
        points = random.uniform([800, 15], [2600, 340], (2027, 2))
        speed, load = points.T
        percent = 100 * (1 - 0.4 * load / speed) / (1.04 + 4 / load) + random.normal(0, 0.2 + 40 / load)
        model = fit(points[:27], percent[:27], ["speed_rpm", "load_bar"])
        low, high = (edge[:, 0] for edge in model.band(points))
        held, inside = (low <= percent) & (percent <= high), ~model.outside(points)
        everywhere.append(held[inside].mean())
        light.append(held[inside & (load < 80)].mean())
    assert 0.92 <= np.mean(everywhere) <= 0.985
    assert np.mean(light) >= 0.88


def test_a_full_map_averages_its_noise_away():
    model = fit_efficiency(MAP)
    assert score(TRUTH, model.predict(MAP.points)[:, 0]).rmse < 0.08
    assert model.validation.scores()[0].rmse == pytest.approx(0.2, abs=0.03)
    assert model.validation.coverage[0] == pytest.approx(0.95, abs=0.025)


def test_wilsons_pump_is_recovered_between_and_beyond_its_points():
    def wilson(points):
        speed, pressure = points.T
        return 100 * (1 - 0.4 * pressure / speed) / (1.04 + 0.004 * speed / pressure)

    points, fresh = factorial([(800, 3000), (40, 350)]), np.array([[1200, 90], [2500, 300], [3300, 380]])
    assert fit(points, wilson(points), ["n_rpm", "p_bar"]).predict(fresh)[:, 0] == pytest.approx(wilson(fresh), abs=0.5)


def test_predictions_stay_between_0_and_100_anywhere(from_27):
    wild = np.array(list(product([-1e300, -5, 0, 1e-300, 1e5, 1e300], repeat=3)))
    for values in (from_27.predict(wild), *from_27.band(wild)):
        assert ((values >= 0) & (values <= 100)).all()


def test_a_map_with_standstill_and_reverse():
    points = np.array(list(product(np.linspace(0, 3000, 7), np.linspace(-300, 300, 13))))
    speed, torque = np.abs(points.T)
    percent = 100 * speed * torque / (speed * torque + 0.8 * torque**2 + 0.004 * speed**2 + 3000)
    assert np.abs(fit(points, percent, ["speed", "torque"]).predict(points)[:, 0] - percent).max() < 1.5


def test_units_and_fractions_do_not_change_the_fit(from_27):
    to_si = [np.pi / 30, 0.01, 1e5]
    other = fit(from_27.points * to_si, from_27.measured / 100, ["w_rad_s", "ratio", "p_Pa"])
    assert other.predict(MAP.points * to_si) == pytest.approx(from_27.predict(MAP.points), abs=0.01)


@pytest.mark.parametrize(
    ("names", "stated", "roles"),
    [
        ("speed_rpm speed_ratio torque_in_Nm", {}, "speed displacement torque"),
        ("n_in_rpm n_out_rpm torque_out_Nm", {}, "speed output_speed output_torque"),
        ("oil_temp_C charge_bar load_bar", {}, "temperature none pressure"),
        ("EngineSpeed PumpPressure OilTemp", {}, "speed pressure temperature"),
        ("a b c_Nm", {"A": "speed", "c_Nm": "load"}, "speed none torque"),
    ],
)
def test_roles(names, stated, roles):
    assert assign_roles(names.split(), [""] * 3, np.array([[0, 0, 0], [1, 2, 3]]), stated) == roles.split()


def test_the_factorial_takes_the_nearest_rows_once_each():
    points = np.array(list(product([1, 2, 3, 4, 5], [10, 20])))[1:]
    assert points[factorial_rows(points)].tolist() == [[2, 10], [1, 20], [3, 10], [3, 20], [5, 10], [5, 20]]


def test_an_unmeasured_corner_is_outside_the_data():
    triangle = np.array([point for point in product(range(11), repeat=2) if sum(point) <= 12], dtype=float)
    assert Envelope(triangle).excludes(np.array([[5, 5], [10, 0], [9, 9], [-1, 3]])).tolist() == [
        False,
        False,
        True,
        True,
    ]


def test_suggested_points_are_new_and_improve_a_map_with_a_dip():
    def dipped(points):
        return synthetic.transmission_efficiency(points) - 6 * np.exp(-(((points[:, 1] - 30) / 18) ** 2))

    points = factorial([(1000, 2600), (10, 100), (50, 340)])
    first = fit(points, dipped(points))
    more = np.vstack([points, next_points(first, 8)])
    assert len(np.unique(more, axis=0)) == 35
    assert not first.outside(more).any()
    before, after = (
        score(dipped(MAP.points), m.predict(MAP.points)[:, 0]).rmse for m in (first, fit(more, dipped(more)))
    )
    assert after < 0.6 * before


def test_a_saved_model_predicts_the_same_and_spares_other_files(from_27, tmp_path):
    for _ in range(2):
        save(from_27, tmp_path / "model.json")
    assert np.array_equal(load(tmp_path / "model.json").predict(MAP.points), from_27.predict(MAP.points))
    (tmp_path / "mine.json").write_text("{}")
    with pytest.raises(SwashplateError, match="left as it is"):
        save(from_27, tmp_path / "mine.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version":2', '"format_version":3', "reads format_version 1 and 2"),
        ('"load_column":2', '"load_column":3', "do not fit together"),
        ('"units":{"speed_rpm"', '"units":{"other"', "do not fit together"),
        ('"weights":[', '"weights":[1,', "do not fit together"),
        ('"knees":[', '"knees":[NaN,', "finite"),
        ("{", "", "not a model"),
    ],
)
def test_damaged_models_are_refused(from_27, tmp_path, old, new, message):
    (tmp_path / "model.json").write_text(from_27.model_dump_json().replace(old, new, 1))
    with pytest.raises(SwashplateError, match=message):
        load(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("points", "percent", "message"),
    [
        ([1, 2, 3], [50, 60, 170], "row 3: eta is 170"),
        ([1, 2, 3], [0.5, 0.6, 70], "between 0 and 1"),
        ([1, 2, 3], [50, np.nan, 70], "row 2: eta is nan"),
        ([1, 2, 3], [50, 50, 50], "in every row"),
        ([1, 2, 2], [50, 60, 70], "needs 3 different points"),
    ],
)
def test_bad_data_is_refused(points, percent, message):
    with pytest.raises(SwashplateError, match=message):
        fit(points, percent, ["load_bar"])
