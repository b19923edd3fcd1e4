import json
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import psutil
import pytest
from typer.testing import CliRunner

from swashplate import Chain, SwashplateError
from swashplate.workflow.cli.app import app
from swashplate.workflow.cli.plot_files import check_plot_file
from swashplate.workflow.project.preset_files import init_project
from swashplate.workflow.project.project import load_project
from swashplate.workflow.stages.study import run_study

COMMAND = [sys.executable, "-P", "-c", "from swashplate.workflow.cli.app import main; main()"]
SHORT = (
    "time_s,ratio_ref,engine_torque_nm,load_torque_nm\n0,0.5,2000,800\n1,0.5,2000,800\n1,0.8,2000,800\n4,0.8,2000,800\n"
)


def swashplate(*arguments, cwd=None):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, check=False)


def on(chain, command, *arguments):
    _ = chain.designs
    return swashplate(command, chain.project.source, "--out", chain.out, *arguments)


def test_help_imports_nothing_heavy():
    code = (
        "import sys, swashplate.workflow.cli.app; "
        "print({'numpy', 'casadi', 'pydantic', 'matplotlib'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True).stdout
        == "set()\n"
    )


def test_the_version_is_the_installed_one():
    assert swashplate("--version").stdout == f"swashplate {version('swashplate')}\n"


def test_init_writes_a_project_once(tmp_path):
    assert swashplate("init", "my machine", "--from", "paper", cwd=tmp_path).returncode == 0
    (tmp_path / "my machine/swashplate.toml").write_text("mine")
    assert "exists already" in swashplate("init", "my machine", cwd=tmp_path).stderr
    assert (tmp_path / "my machine/swashplate.toml").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "swashplate.toml: there is no such project file"),
        (["sil", "paper", "--controller", "mcp"], "Did you mean mpc?"),
        (["pil", "paper", "--scenario", "stocastic"], "Did you mean stochastic?"),
        (["sil", "paper", "--trace", "mine.csv"], "mine.csv exists and is not a trace"),
        (["sil", "paper", "--plot", "mine.csv"], "end the name with one of .png"),
        (["release", "paper", "--to", "mine.csv"], "mine.csv is in use"),
        (["train", "paper", "--out", "mine.csv"], "mine.csv"),
        (["init", "mine.csv"], "mine.csv is a file, where a folder is needed"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, arguments, message):
    (tmp_path / "mine.csv").write_text("time_s,ratio_ref\n")
    result = swashplate(*arguments, cwd=tmp_path)
    assert result.returncode == 2 and message in result.stderr and len(result.stderr.splitlines()) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["mine.csv"]


def test_the_metrics_follow_from_the_trace_file(quick, tmp_path):
    result = json.loads(on(quick, "sil", "--controller", "mpc", "--json", "--trace", tmp_path / "t.csv").stdout)
    trace = np.genfromtxt(tmp_path / "t.csv", delimiter=",", names=True)
    out, into = (
        np.sum(trace[f"{unit}_cc"] * trace["pressure_bar"] * trace[f"{unit}_rpm"]) for unit in ("motor", "pump")
    )
    assert len(trace) == 1800
    assert result["mse"] == pytest.approx(np.mean((trace["ratio_ref"] - trace["ratio"]) ** 2), rel=1e-12)
    assert result["efficiency_pct"] == pytest.approx(100 * 0.97 * 0.92 * out / into, rel=1e-12)


def test_run_writes_everything_and_a_rerun_repeats_nothing(quick):
    first = on(quick, "run", "--json")
    results, report = json.loads(first.stdout), (quick.out / "report.html").read_text()
    assert first.returncode == 0 and results["checks_passed"]
    assert results == json.loads((quick.out / "results.json").read_text())
    assert len(results["rows"]) == len(list(quick.out.glob("traces/*.csv"))) == 8
    assert (
        report.index("Verdict") < report.index("Tracking") and "not like for like" in report and "an estimate" in report
    )
    assert report.count("<img") == report.count('src="data:image/png') >= 10 and "http" not in report.split("<img")[0]

    again = on(quick, "run")
    assert again.stderr == "" and "report.html" in again.stdout and "FAIL" in again.stdout


def test_qualify_exits_with_the_verdict_and_its_worst_case_replays(quick):
    result = on(quick, "qualify", "--controller", "pi", "--runs", 6, "--json")
    verdict = json.loads(result.stdout)["campaign"]["verdicts"]["pi"]
    assert result.returncode == 1 and not verdict["passed"]
    worst = verdict["families"]["stress"]["metrics"]["mse"]
    replay = swashplate(*shlex.split(verdict["replays"][worst["worst_run"]])[1:], "--json")
    assert json.loads(replay.stdout)["mse"] == pytest.approx(worst["worst"], rel=1e-4)  # single precision


def test_ctrl_c_leaves_no_process_and_no_half_result(quick, tmp_path):
    _ = quick.designs
    out = tmp_path / "out"  # Other tests write to the shared results meanwhile.
    shutil.copytree(quick.out / "history", out / "history")
    swashplate("qualify", quick.project.source, "--out", out, "--runs", "3")
    before = {path: path.read_bytes() for path in out.glob("qualification/*")}
    arguments = ["qualify", quick.project.source, "--out", out, "--runs", "3000"]
    listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A job in the background starts deaf to it.
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True, preexec_fn=listening) as process:
        while process.poll() is None and not any(
            path.stat().st_size for path in out.glob(".store/*.partial/*/*/runs.csv")
        ):
            time.sleep(0.1)
        children = psutil.Process(process.pid).children(recursive=True)
        for each in (process, *children):
            each.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130 and children
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(children, timeout=10)[1])
    assert before and {path: path.read_bytes() for path in out.glob("qualification/*")} == before
    assert not list(out.glob(".store/*.partial"))


@pytest.mark.parametrize(
    ("folder", "name"), [("my-machine", "my_machine"), ("8r 410", "paper_8r_410"), ("機械", "my_paper"), (".", "paper")]
)
def test_init_names_the_project_after_its_folder(tmp_path, monkeypatch, folder, name):
    monkeypatch.chdir(tmp_path)
    assert load_project(init_project(Path(folder), "paper")).settings.name == name


def test_a_folder_comes_before_the_preset_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tractor").mkdir()
    assert load_project("tractor").machine.kind == "vehicle"
    init_project(Path("tractor"), "paper")
    assert load_project("tractor").machine.kind == "rig"


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_a_plot_replaces_only_a_plot(quick, tmp_path, suffix, start):
    (tmp_path / "$\\short$.csv").write_text(SHORT)
    plot = tmp_path / f"run.{suffix}"
    arguments = ["sil", quick.project.source, "--out", quick.out, "--scenario", tmp_path / "$\\short$.csv"]
    assert CliRunner().invoke(app, [*map(str, arguments), "--plot", str(plot)]).exit_code == 0
    assert plot.read_bytes().startswith(start)
    check_plot_file(plot)
    plot.write_bytes(start)
    with pytest.raises(SwashplateError, match="is not a plot of a run"):
        check_plot_file(plot)


@pytest.mark.parametrize("command", ["sil", "pil"])
def test_a_breach_exits_with_1(tmp_path, command):
    shutil.unpack_archive(Path(__file__).parents[1] / "released/format-1-tractor.tar.gz", tmp_path, filter="data")
    text, count = re.subn(r"(max_deceleration_m_s2 =) \S+", r"\1 0.3", (tmp_path / "swashplate.toml").read_text())
    (tmp_path / "swashplate.toml").write_text(text)
    (tmp_path / "stop.csv").write_text("time_s,speed_ref_kmh\n0,8\n1,8\n1,0\n4,0\n")
    result = swashplate(command, "--release", "build/tractor", "--scenario", "stop.csv", cwd=tmp_path)
    assert count == 1 and result.returncode == 1 and result.stdout.startswith("ann on stop.csv: FAIL\n")
    assert re.search(r"^FAIL: .*deceleration was", result.stdout, re.MULTILINE | re.DOTALL)


def test_a_write_that_fails_names_the_file(quick, tmp_path):
    arguments = ["sil", quick.project.source, "--out", quick.out, "--trace", tmp_path / "t.csv"]
    small_disk = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100_000, 100_000))
    _ = quick.sil("ann")
    result = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, preexec_fn=small_disk, check=False)
    assert result.returncode == 2 and result.stderr.endswith(f"{tmp_path / 't.csv'}: File too large.\n")
    assert not list(tmp_path.iterdir())


def test_run_after_adding_a_scenario_simulates_only_that(quick, tmp_path):
    def kept():
        return {path: path.stat().st_ino for path in tmp_path.glob("out/.store/studied-run-*/")}

    first = quick.run()
    for name in ("history", ".store"):
        shutil.copytree(quick.out / name, tmp_path / "out" / name)
    before = kept()
    (tmp_path / "new.csv").write_text(SHORT)
    text = Path(quick.project.source).read_text()
    (tmp_path / "swashplate.toml").write_text(text.replace("[scenarios]", '[scenarios]\nnew = "new.csv"'))
    chain = Chain(tmp_path, tmp_path / "out")
    second = chain.run()
    assert before and before.items() <= kept().items() and len(kept()) - len(before) == len(quick.controllers)
    old, again = (each["campaign"]["verdicts"]["mpc"] for each in (first, second))
    assert (old["margins"], old["families"]["unseen"]) == (again["margins"], again["families"]["unseen"])
    assert again["families"]["duty"]["runs"] == 1 and "Scenario: new" in (chain.out / "report.html").read_text()

    runs = run_study(chain)
    assert runs[0].csv == (quick.out / "traces/deterministic.pi.csv").read_text() == runs[0].trace.to_csv()
    assert runs[-1].row.scenario == "new"
