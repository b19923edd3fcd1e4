"""A user's folder, with a project whose campaign is tiny and whose nets are trained already."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

from swashplate import Chain
from swashplate.controller.design.operating_points import described_points
from swashplate.workflow.stages.build import Build

CAMPAIGN = """
[campaign]
controller = "pi"
unseen_runs = 1
worn_runs = 1
stress_runs = 1
driving_runs = 0
fault_runs = 0
leak_runs = 0
operator_runs = 0
uncertain_points = 0
"""
REVERSING = """time_s,direction,drive_pedal_pct
0,0,0
1,-1,0
2,-1,100
10,-1,100
"""
RESULTS = Path("build/quick")


def without_slow_extras(monkeypatch):
    """No pictures, footprint or workers, and margins at one point.

    Returns a list of things to do during the next qualification.
    """
    meanwhile = []

    def report(_subject, results):
        while meanwhile:
            meanwhile.pop()()
        return f"<html><body>{results.settings_id}</body></html>"

    monkeypatch.setattr("swashplate.workflow.report.pages.qualification_report", report)
    monkeypatch.setattr(
        "swashplate.workflow.qualify.campaign.described_points", lambda each: [next(described_points(each))]
    )
    monkeypatch.setattr(Build, "footprint", Build.firmware)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    return meanwhile


class User:
    def __init__(self, home, trained):
        self.home, _ = home, trained.designs
        shutil.copytree(trained.out / "history", home / RESULTS / "history")
        text = Path(trained.project.source).read_text().replace("[scenarios]\n", "")
        head, _, rest = text.partition("[campaign]")
        self.text = head + rest[rest.find("[requirements]") :] + CAMPAIGN

    def write(self, added="", old="", new="", scenario=None, name="swashplate.toml"):
        assert old in self.text
        if scenario:
            (self.home / "own.csv").write_text(scenario)
            added += '\n[scenarios]\nown = "own.csv"\n'
        (self.home / name).write_text(self.text.replace(old, new) + added)

    def do(self, command, *arguments, project="swashplate.toml", **options):
        """As a command of its own."""
        with chdir(self.home):
            return getattr(Chain(project, **options), command)(*arguments)

    def verdict(self, project="swashplate.toml"):
        """That `flash` would print."""
        with chdir(self.home):
            return Chain(project).verdict


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def findings_in(folder):
    """What a qualification found, without the commands and dates that differ from one folder to another."""
    results = json.loads((folder / "qualification/results.json").read_text())
    passed = {name: each["passed"] for name, each in results["campaign"]["verdicts"].items()}
    return results["build_id"], results["settings_id"], passed, (folder / "qualification/runs.csv").read_text()


def is_out_of_date(folder):
    marked = "out_of_date" in (results := json.loads((folder / "qualification/results.json").read_text()))
    assert (
        marked == (results["passed"] is None) == ("out of date" in (folder / "qualification/report.html").read_text())
    )
    return marked
