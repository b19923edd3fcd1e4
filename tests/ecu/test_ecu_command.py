import re
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from swashplate import Chain, SwashplateError
from swashplate.pil.flashing import SshBoard
from swashplate.workflow.cli.app import app
from tests.ecu.test_mapping import DBC


def of_the_release(released, tmp_path, table=""):
    home, _ = released
    for name in ("swashplate.toml", "field.csv"):
        shutil.copy(home / name, tmp_path)
    with (tmp_path / "swashplate.toml").open("a") as file:
        file.write(table)
    return Chain(tmp_path, tmp_path / "out", release=home / "releases/1.0")


def test_a_release_of_0_2_0_gets_a_node_around_its_own_c(released):
    home, printed = released
    assert printed["passed"] and printed["controller"] == "ann" and printed["bus_load_pct"] <= 30
    sheet = Path(printed["sheet"]).read_text()
    assert "ann PASS" in sheet and f"{printed['flash_bytes']:,} and {printed['ram_bytes']:,} bytes" in sheet
    for path in (home / "releases/1.0/c").glob("*.[ch]"):
        assert (home / "ecu/c" / path.name).read_bytes() == path.read_bytes()


@pytest.mark.needs("g++")
def test_the_sheets_port_is_whole_and_compiles_as_c_and_as_cpp(released, tmp_path):
    home, printed = released
    (tmp_path / "port.c").write_text(re.search(r"```c\n(.*?)```", Path(printed["sheet"]).read_text(), re.S)[1])
    for compiler in (["gcc", "-std=c99", "-Wpedantic"], ["g++"]):
        options = ["-Wall", "-Wextra", "-Werror", "-I", home / "ecu/c", "-c", "port.c"]
        subprocess.run([*compiler, *options], cwd=tmp_path, check=True)
        symbols = subprocess.run(["nm", "port.o"], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
        assert set(re.findall(r" T tractor_port_(\w+)", symbols)) == {"send", "load", "save"}


def test_it_replaces_its_own_files_and_no_others(released, tmp_path):
    chain, folder = of_the_release(released, tmp_path), tmp_path / "ecu"
    shutil.copytree(released[0] / "ecu", folder)
    (folder / "c/mine.c").write_text("mine")
    (folder / "c/tractor_dense.c").rename(folder / "c/tractor_gone.c")
    listed = folder / "written.sha256"
    listed.write_text(listed.read_text().replace("tractor_dense.c", "tractor_gone.c"))
    chain.ecu(folder)
    assert (folder / "c/mine.c").exists() and not (folder / "c/tractor_gone.c").exists()
    subprocess.run(["sha256sum", "--quiet", "--check", listed], cwd=folder, check=True)

    port = folder / "c/linux/main.c"
    port.write_text(edited := port.read_text() + "/* mine */\n")
    with pytest.raises(SwashplateError, match=r"main\.c exists and is not as Swashplate wrote it"):
        chain.ecu(folder)
    assert port.read_text() == edited
    with pytest.raises(SwashplateError, match="must stay as it is"):
        chain.ecu(released[0] / "releases/1.0/ecu")


@pytest.mark.parametrize("command", [["ecu", "--to", "ecu"], ["flash", "--ecu", "--host", "nobody"]])
def test_firmware_that_has_not_passed_is_refused(quick_forwarder, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(SshBoard, "flash", lambda *_: pytest.fail("it was flashed"))
    options = [quick_forwarder.project.source, "--out", str(quick_forwarder.out), "--controller", "pi"]
    error = CliRunner().invoke(app, [*command, *options]).exception
    assert isinstance(error, SwashplateError) and "--allow-failing" in str(error) and not list(tmp_path.iterdir())


def test_another_tuning_has_no_verdict_until_it_is_allowed(released, tmp_path, monkeypatch):
    chain = of_the_release(released, tmp_path)
    flashed = []
    monkeypatch.setattr(SshBoard, "flash", lambda _, program, bitrate: flashed.append((program, bitrate)) or "serving")
    assert chain.flash_ecu("nobody")["passed"] and flashed == [(Path(released[1]["program"]).read_bytes(), 250_000)]

    project = tmp_path / "swashplate.toml"
    project.write_text(project.read_text().replace("\n[tuning]", "\n[tuning]\nhot_oil_c = 101"))
    chain = Chain(tmp_path, tmp_path / "out", release=chain.frozen.folder)
    with pytest.raises(SwashplateError, match="NO VERDICT"):
        chain.flash_ecu("nobody")
    assert not chain.flash_ecu("nobody", allow_failing=True)["passed"] and flashed[1] != flashed[0]


def test_the_can_table_finds_its_dbc_beside_the_project_and_costs_no_verdict(released, tmp_path):
    before = of_the_release(released, tmp_path)._settings_id
    chain = of_the_release(released, tmp_path, '\n[can]\ndbc = "bus.dbc"\nseat = "Sitz"\n')
    assert chain._settings_id == before
    with pytest.raises(SwashplateError, match=r"can\.dbc: .*bus\.dbc: there is no such"):
        chain.ecu(tmp_path / "ecu")
    shutil.copy(DBC, tmp_path / "bus.dbc")
    with pytest.raises(SwashplateError, match=r"can\.seat: the DBC has no signal Sitz"):
        chain.ecu(tmp_path / "ecu")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("address = 0", "address and engine_address are both 0"),
        ("bitrate = 250", "can.bitrate = 250"),
        ("xcp_writ = true", "xcp_writ.*Did you mean xcp_write"),
        ("messages.A.adress = 3", "can.messages.A: adress is not a known key. Did you mean address"),
    ],
)
def test_a_wrong_key_is_named(released, tmp_path, table, message):
    with pytest.raises(SwashplateError, match=message):
        of_the_release(released, tmp_path, f"\n[can]\n{table}\n")


def test_the_papers_rig_has_no_ecu(quick, tmp_path):
    with pytest.raises(SwashplateError, match="no drive function"):
        quick.ecu(tmp_path, allow_failing=True)
