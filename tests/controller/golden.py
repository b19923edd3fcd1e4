"""What each design method gives at its present `REVISION`. Record it with `python -m tests.controller.golden`."""

import json
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from swashplate.controller.design.ann import paper_net, training
from swashplate.controller.design.mpc import bank
from swashplate.controller.design.pi import tuning
from swashplate.controller.design.vehicle import distillation
from swashplate.controller.design.vehicle import tuning as vehicle_tuning
from swashplate.controller.laws.ann_paper import INPUT_NAMES
from swashplate.controller.laws.vehicle.pi import VehiclePi
from swashplate.controller.parameters import estimators
from swashplate.controller.storage import design_json
from swashplate.judge.judging import judge_run
from swashplate.workflow.designing.trials import VehicleTrials
from swashplate.workflow.project.project import load_project

RECORD = Path(__file__).parents[1] / "data/golden_designs.json"
COMMAND = "python -m tests.controller.golden"
PRESETS = ("paper",)
# Training amplifies rounding, the more so the larger the net and the longer it goes on.
BRIEF_TRAINING = training.TrainingSettings(hidden_units=(2,), dagger_rounds=1, closed_loop_steps=6)
KEPT_VALUES = 5


def numbers(content, place, found):
    """The numbers of a JSON document, by their keys."""
    if isinstance(content, dict):
        for key, value in content.items():
            if key != "format_version":
                numbers(value, f"{place}.{key}", found)
    elif isinstance(content, list):
        for value in content:
            numbers(value, place, found)
    elif isinstance(content, int | float):
        found[place].append(float(content))
    return found


def stored(design):
    return json.loads(design_json(design))


@cache
def teacher_design(name):
    project = load_project(name)
    return bank.design_mpc(project.design_basis, project.settings.mpc)


def pi(name):
    project = load_project(name)
    return stored(tuning.tune_pi(project.loop, project.design_basis, project.settings.pi, judge_run))


def mpc(name):
    return stored(teacher_design(name))


def ann(name):
    project, teacher = load_project(name), teacher_design(name).controller()
    return stored(training.train_ann(project.loop, project.design_basis, teacher, BRIEF_TRAINING, 1, 0.1)[0])


def ann_paper(name):
    """By what it predicts: rounding moves weights that cancel."""
    project = load_project(name)
    dataset = project.loop.run(teacher_design(name).controller(), project.families.deterministic)
    fit = paper_net.train_paper_net(dataset, np.random.default_rng(1))
    predicted = fit.network(dataset.table(*INPUT_NAMES)).tolist()
    return {"predicted": predicted, "mse_by_epoch": fit.mse_by_epoch, "epochs": len(fit.mse_by_epoch["test"])}


def vehicle_laws(name):
    """By how they drive as they come: the C around them is part of the method."""
    project = load_project(name)
    trials, settings = VehicleTrials(project), project.settings.mpc.model_copy(update={"tuning_runs": 0})
    design = vehicle_tuning.design_mpc(trials, settings, project.loop.sample_time_s)
    scores = {law: trials.scorecard(each) for law, each in (("mpc", design), ("pi", VehiclePi()))}
    return stored(design) | {law: [each.value for each in found.values()] for law, found in scores.items()}


def vehicle_net(name):
    project = load_project(name)
    teacher = vehicle_tuning.untuned_mpc(project.settings.mpc, project.loop.sample_time_s)
    net = distillation.distil(VehicleTrials(project), teacher, BRIEF_TRAINING, 1)
    return {"first_epochs": net.imitation_mse_by_epoch[:3], "epochs": len(net.imitation_mse_by_epoch)}


def surrogates(name):
    """By what they predict: rounding reorders the centres of a loss map."""
    fitted = load_project(name).estimator_plan.fit()
    models = {"efficiency": fitted.efficiency.surrogate, "leakage": fitted.leakage.surrogate}
    return {
        quantity: {"fitted": each.predict(each.points).tolist(), "held_out": each.validation.predicted.tolist()}
        for quantity, each in models.items()
    }


# The module with the revision, what makes a design, on which presets, and the relative change that counts as rounding.
METHODS = {
    "pi": (tuning, pi, PRESETS, 1e-6),
    "mpc": (bank, mpc, PRESETS, 1e-6),
    "ann": (training, ann, PRESETS, 2e-3),
    "ann-paper": (paper_net, ann_paper, ["paper"], 1e-2),
    "vehicle laws": (vehicle_tuning, vehicle_laws, ["forwarder"], 2e-2),
    "vehicle net": (distillation, vehicle_net, ["forwarder"], 0.1),
    "surrogates": (estimators, surrogates, ["forwarder"], 1e-4),
}


def summary(values):
    """A few values as they are; of more, their RMS and then some of them."""
    if len(values) > KEPT_VALUES:
        values = [np.sqrt(np.mean(np.square(values))), *values[:: -(-len(values) // KEPT_VALUES)]]
    return [float(f"{value:.9g}") for value in values]


def figures_of(method):
    _, make, presets, _ = METHODS[method]
    found = numbers({name: make(name) for name in presets}, method, defaultdict(list))
    return {place: summary(values) for place, values in found.items()}


def changes(method, recorded, figures):
    """The places at which they differ beyond rounding."""
    *_, rounding = METHODS[method]

    def same(old, new):
        return len(old) == len(new) and np.allclose(new, old, rtol=0, atol=rounding * np.abs(old).max())

    return sorted(place for place in recorded | figures if not same(recorded.get(place, []), figures.get(place, [])))


def demand_to_raise(method, changed):
    module, *_ = METHODS[method]
    return (
        f"{method} now gives another design: {', '.join(changed[:5])} changed. If that is meant, raise REVISION in "
        f"{module.__name__}, so that users' stored designs are made again, and run `{COMMAND}`."
    )


def record():
    """Only a method whose revision has changed is recorded again."""
    records = json.loads(RECORD.read_text())
    for method, (module, *_) in METHODS.items():
        figures, old = figures_of(method), records.get(method)
        if old is None or old["revision"] != module.REVISION:
            records[method] = {"revision": module.REVISION, "figures": figures}
        elif changed := changes(method, old["figures"], figures):
            sys.exit(demand_to_raise(method, changed))
    text = json.dumps(records, indent=1)
    RECORD.write_text(text.replace("\n    ", " ").replace("\n   ]", " ]") + "\n")  # a line for each place


if __name__ == "__main__":
    record()
