import shutil
import subprocess
import sys
import zipfile

FOLDERS = ("common", "plant", "controller", "codegen", "firmware", "pil", "judge", "workflow")


def test_the_wheel_holds_every_file_of_the_product(pytestconfig, tmp_path):
    source = tmp_path / "source"
    for folder in FOLDERS:
        shutil.copytree(pytestconfig.rootpath / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("__init__.py", "py.typed"):
        shutil.copy(pytestconfig.rootpath / name, source)
    expected = {f"swashplate/{path.relative_to(source)}" for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(pytestconfig.rootpath / name, source)

    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", *offline, source], cwd=tmp_path, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if "dist-info" not in name} == expected
