"""`make test-windows`: the installed command under Wine, against the same command on Linux. It takes minutes."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import time
import tomllib
from pathlib import Path

import numpy as np
import psutil
import pytest
import tomlkit

from benchmarks.synthetic_logs import lever_drive, own_log, write_csv
from swashplate import Chain
from swashplate.workflow.logs.standing_verdict import last_comparison
from tests.line_ends import convert_to_crlf
from tests.pil.terminals import pseudo_terminal
from tests.windows import wine
from tests.workflow.release.test_format_1 import contents
from tests.workflow.test_cli import swashplate

ROOT = Path(__file__).parents[2]
COMMAND = wine.PYTHON.parent / "Scripts/swashplate.exe"
PROJECT = "Lader für Holz 林"  # No code page of Windows has all its letters.
RESULTS = "build/quick"
FEW_RUNS = dict.fromkeys(("unseen", "worn", "stress", "driving", "fault", "leak", "operator"), 1)


def on_windows(folder, *words, status=0):
    """Returns what it printed. Nothing that Linux has designed is designed again."""
    output, errors = wine.run(COMMAND, *words, cwd=folder, status=status)
    assert "Traceback" not in errors and "Designing" not in errors and "\r" not in output
    return output or errors


def on_linux(folder, *words, status=0):
    result = swashplate(*words, cwd=folder)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


def differences(one, other):
    first, second = ({path.relative_to(each): data for path, data in contents(each).items()} for each in (one, other))
    assert first
    return sorted(name for name in first | second if first.get(name) != second.get(name))


def same_file(name, one, other):
    return (one / name).read_bytes() == (other / name).read_bytes()


def to_six_digits(text):
    return json.loads(text, parse_float=lambda number: f"{float(number):.6g}")


def until(condition, process=None):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline and (process is None or process.poll() is None)
        time.sleep(0.1)


def processes_in(folder):
    """Wine's are not the children of the process that started them."""
    return [
        each
        for each in psutil.process_iter(["cwd", "name"])
        if each.info["cwd"] == str(folder) and each.pid != os.getpid()
    ]


@pytest.fixture(scope="module", autouse=True)
def installed(tmp_path_factory):
    """By `pip install .`, from a copy that has Windows's line ends."""
    source = tmp_path_factory.mktemp("checkout") / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "tests", "__pycache__", "*.egg-info"))
    convert_to_crlf(source)
    offline = "--no-deps", "--no-build-isolation", "--no-index", "--force-reinstall"
    # While one process waits, Wine does not start and stop for each command.
    script = "import sys; print(flush=True); sys.stdin.read()"
    with wine.start(wine.PYTHON, "-c", script, stderr=subprocess.DEVNULL) as waiting:
        waiting.stdout.readline()
        wine.run(wine.PYTHON, "-m", "pip", "install", "--quiet", *offline, ".", cwd=source)
        yield


@pytest.fixture(scope="module")
def linux(tmp_path_factory):
    """A vehicle that has been designed, with a scenario of its own."""
    home = tmp_path_factory.mktemp("linux") / PROJECT
    (home / "cycles").mkdir(parents=True)
    (home / "cycles/yard.csv").write_text("time_s,speed_ref_kmh\n0,0\n4,3\n8,3\n")
    settings = tomllib.loads((ROOT / "tests/quick_forwarder.toml").read_text())
    settings["scenarios"] = {"yard": "cycles\\yard.csv"}
    settings["campaign"] = {f"{name}_runs": runs for name, runs in FEW_RUNS.items()} | {"uncertain_points": 0}
    (home / "swashplate.toml").write_text(tomlkit.dumps(settings))
    kept = wine.FOLDER / "designs"  # from one run of these tests to the next
    (home / RESULTS).mkdir(parents=True)
    if kept.exists():
        shutil.copytree(kept, home / RESULTS / "history")
    on_linux(home, "build")
    shutil.copytree(home / RESULTS / "history", kept, dirs_exist_ok=True)
    return home


@pytest.fixture(scope="module")
def windows(linux, tmp_path_factory):
    """The project and its designs, as git would bring them over."""
    home = tmp_path_factory.mktemp("windows") / PROJECT
    for name in ("cycles", f"{RESULTS}/history"):
        shutil.copytree(linux / name, home / name)
    shutil.copy(linux / "swashplate.toml", home)
    convert_to_crlf(home)
    return home


@pytest.fixture(scope="module")
def releases(linux, windows):
    """One from each system, in the other's folder too."""
    (windows / "from-windows").mkdir()
    on_windows(windows, "release", "--to", "from-windows", "--allow-failing")
    on_linux(linux, "release", "--to", "from-linux", "--allow-failing")
    shutil.copytree(windows / "from-windows", linux / "from-windows")
    convert_to_crlf(shutil.copytree(linux / "from-linux", windows / "from-linux"))
    return linux / "from-linux", linux / "from-windows"


def test_the_same_designs_give_the_same_c_and_firmware(linux, windows):
    on_windows(windows, "build")
    for name in ("c", "firmware"):
        assert not differences(linux / RESULTS / name, windows / RESULTS / name)


@pytest.mark.parametrize(
    ("command", "controller", "scenario"),
    [("sil", "ann", "y-cycle"), ("sil", "mpc", "faults:3"), ("pil", "ann", "operator:0"), ("hil", "ann", "y-cycle")],
)
def test_a_run_gives_the_same_trace(linux, windows, command, controller, scenario):
    words = command, "--controller", controller, "--scenario", scenario, "--trace", f"{command}-{controller}.csv"
    there = swashplate(*words, "--json", cwd=linux)
    here = on_windows(windows, *words, "--json", "--plot", "run.png", status=there.returncode)
    assert same_file(words[-1], linux, windows)
    assert to_six_digits(here) == to_six_digits(there.stdout)  # NumPy works out the figures.


def test_a_release_is_the_same_and_runs_on_the_other_system(linux, windows, releases):
    for name in ("c", "firmware"):
        assert not differences(*(each / name for each in releases))
    ours, theirs = (json.loads((each / "release.json").read_bytes()) for each in releases)
    assert all(ours[key] == theirs[key] for key in ("build_id", "verdicts", "project_file"))
    ours, theirs = (np.genfromtxt(each / "qualification/runs.csv", delimiter=",") for each in releases)
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-9)
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=releases[1], check=True)
    on_linux(linux, "sil", "--release", "from-windows", "--scenario", "yard", "--trace", "released.csv")
    on_windows(windows, "sil", "--release", "from-linux", "--scenario", "yard", "--trace", "released.csv")
    assert same_file("released.csv", linux, windows)


def test_the_ecu_is_the_same(linux, windows):
    words = "ecu", "--to", "ecu", "--allow-failing", "--json"
    assert json.loads(on_windows(windows, *words))["node_id"] == json.loads(on_linux(linux, *words))["node_id"]
    assert not differences(linux / "ecu", windows / "ecu")


def test_the_fmus_are_the_same_and_run(linux, windows):
    words = "fmu", "--to", "fmus", "--controller", "pi"
    on_windows(windows, *words)
    on_linux(linux, *words)
    for path in sorted((windows / "fmus").glob("*.fmu")):
        wine.run(wine.PYTHON, "-c", f"import fmpy; fmpy.simulate_fmu({path.name!r}, stop_time=1)", cwd=path.parent)
    assert not differences(linux / "fmus", windows / "fmus")


@pytest.mark.needs("qemu-arm")
def test_a_board_on_a_com_port(linux, windows):
    link = wine.FOLDER / "prefix/dosdevices/com77"
    link.unlink(missing_ok=True)
    words = "--scenario", "yard", "--trace", "board.csv"
    assert "COM77: there is no such port" in on_windows(windows, "pil", "--port", "COM77", *words, status=2)
    with (
        pseudo_terminal() as (line, port),
        subprocess.Popen(["qemu-arm", linux / RESULTS / "firmware/quick"], stdin=line, stdout=line) as board,
    ):
        link.symlink_to(port)
        try:
            on_windows(windows, "pil", "--port", "COM77", "--realtime", *words)
        finally:
            link.unlink()
            board.kill()
    on_linux(linux, "sil", *words)
    assert same_file("board.csv", linux, windows)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_campaign_that_is_ended_leaves_no_process(windows, ending):
    """Wine turns SIGINT into Ctrl-C, which a console gives to all its processes."""
    others = processes_in(windows)
    script = "from swashplate.workflow.cli.app import main; main()"
    with wine.start(
        wine.PYTHON, "-c", script, "qualify", "--runs", "3000", cwd=windows, preexec_fn=listening
    ) as process:
        until(
            lambda: any(each.stat().st_size for each in windows.glob(f"{RESULTS}/.store/*.partial/*/*/runs.csv")),
            process,
        )
        started = [each for each in processes_in(windows) if each not in others and each.info["name"] == "python.exe"]
        for each in started if ending == signal.SIGINT else [process]:
            each.send_signal(ending)
        errors = process.communicate(timeout=120)[1].decode()
    assert len(started) >= 3 and not psutil.wait_procs(started, timeout=30)[1]
    if ending == signal.SIGINT:
        assert process.returncode == 130 and "Traceback" not in errors
        assert not list(windows.glob(f"{RESULTS}/.store/*.partial"))


def listening():
    """A job in the background starts deaf to Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_a_file_that_another_program_holds_is_waited_for_and_then_named(tmp_path):
    script = """if True:
        import threading
        from pathlib import Path
        from swashplate.common.files import move, write_atomically
        write_atomically(Path("new/a.csv"), "first")
        threading.Timer(1, open("new/a.csv").close).start()
        move(Path("new"), Path("done"))
        threading.Timer(1, open("done/a.csv").close).start()
        write_atomically(Path("done/a.csv"), "second")
        with open("done/a.csv"):
            write_atomically(Path("done/a.csv"), "third")
    """
    assert "is open in another program" in wine.run(wine.PYTHON, "-c", script, cwd=tmp_path, status=1)[1]
    assert [(each.name, each.read_text()) for each in tmp_path.glob("*/*")] == [("a.csv", "second")]


@pytest.mark.parametrize("project", ["quick.toml", "quick_forwarder.toml"])
def test_two_commands_design_once_and_linux_takes_their_designs(tmp_path, project):
    shutil.copy(ROOT / "tests" / project, tmp_path / "swashplate.toml")
    with wine.start(COMMAND, "codegen", cwd=tmp_path) as other:
        said = wine.run(COMMAND, "codegen", cwd=tmp_path)[1] + other.communicate(timeout=600)[1].decode()
    assert other.returncode == 0, said
    assert sum(line.startswith("Designing ann:") and "%" not in line for line in said.splitlines()) == 1
    shutil.copytree(tmp_path / RESULTS / "history", tmp_path / "on linux/history")
    assert "Designing" not in swashplate("codegen", "--out", "on linux", cwd=tmp_path).stderr
    assert not differences(tmp_path / RESULTS / "c", tmp_path / "on linux/c")


def test_a_fit_to_a_log_and_its_verdict_hold_on_linux(forwarder, tmp_path):
    write_csv(tmp_path / "drive.csv", own_log(forwarder, {}, *lever_drive(forwarder, 1, 58)))
    on_windows(tmp_path, "init", "--from", "forwarder")
    on_windows(tmp_path, "identify", "--log", "drive.csv", "--to", "fit\\swashplate.toml", "--synthetic")
    assert json.loads(on_windows(tmp_path, "compare", "--log", "drive.csv", "--json"))["validated"]
    assert last_comparison(Chain(tmp_path, tmp_path / "build/forwarder")).validated


@pytest.mark.parametrize("name", ["unfinalised.mf4", "drive.log"])
def test_a_loggers_packed_file_is_read(tmp_path, name):
    files = ROOT / "tests/data/can"
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress((files / name).read_bytes()))
    shutil.copy(files / "drive.dbc", tmp_path)
    words = "compare", "tractor", "--log", f"{name}.gz", *(["--dbc", "drive.dbc"] * name.endswith(".log")), "--json"
    result = swashplate(*words, "--out", "linux", cwd=tmp_path)
    here, there = json.loads(on_windows(tmp_path, *words, status=result.returncode)), json.loads(result.stdout)
    assert here["log_ids"] == there["log_ids"] and here["rests_on"] == there["rests_on"]


def test_a_surrogate_is_fitted_and_exported_and_a_pipe_gets_the_same_bytes(tmp_path):
    on_windows(tmp_path, "fit", "efficiency", "synthetic", "--out", "eta.json")
    model = json.loads((tmp_path / "eta.json").read_bytes())
    ranges = [f"--range={name}=50:90" for name in model["inputs"]]
    planned = on_windows(tmp_path, "plan", *ranges)
    assert planned == on_linux(tmp_path, "plan", *ranges)
    (tmp_path / "points.csv").write_text(f"{','.join(model['inputs'])},note\n{'60,' * len(ranges)}≤ 林\n")
    assert "≤ 林" in on_windows(tmp_path, "predict", "eta.json", "points.csv")
    for run in (on_windows, on_linux):
        run(tmp_path, "export", "eta.json", "--name", "eta", "--out", run.__name__)
    assert not differences(tmp_path / "on_windows", tmp_path / "on_linux")
