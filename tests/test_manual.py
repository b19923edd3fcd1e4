import re
import tomllib
from pathlib import Path

import pytest
import tomlkit

from docs.generate import descriptions, keys, pages
from swashplate.common.settings import Settings
from swashplate.controller.parameters.tuning import tunables, tuned
from swashplate.plant.scenario_files import read_scenario
from swashplate.workflow.project.preset_files import find_project
from swashplate.workflow.project.project import load_project
from swashplate.workflow.project.project_file import parse_project

ROOT = Path(__file__).resolve().parents[1]
SOURCE_SUFFIXES = (".py", ".c", ".h", ".j2", ".toml")
PAGES = {page: page.read_text(encoding="utf-8") for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"))}


def examples(language):
    return [found for text in PAGES.values() for found in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)]


def test_the_generated_tables_are_current():
    stale = [path.name for path, text in pages().items() if PAGES[path] != text]
    assert not stale, "Run python -m docs.generate"


def test_the_reference_has_every_key_of_a_project():
    def names(table):
        for key, value in table.items():
            yield key
            yield from names(value) if isinstance(value, dict) else ()

    reference = "".join(text for page, text in PAGES.items() if page.parent.name == "reference")
    for preset in ("paper", "tractor"):
        settings = load_project(preset).settings.model_dump()
        assert not [key for key in names(settings) if not re.search(rf"[`\[.]{key}[`\]\s]", reference)]


class HalfDescribed(Settings):
    mass_kg: float = 1
    """The mass."""
    lag_s: float = 1


def test_a_key_needs_a_description():
    assert descriptions(HalfDescribed) == {"mass_kg": "The mass."}
    with pytest.raises(ValueError, match="lag_s needs a description"):
        keys(HalfDescribed)


def test_the_examples_of_project_files_are_accepted():
    preset, tractor = tomllib.loads(find_project("tractor").read_text(encoding="utf-8")), load_project("tractor")
    for example in examples("toml"):
        given = tomllib.loads(example)
        machine = preset["machine"] | given.get("machine", {})
        settings = parse_project(tomlkit.dumps(preset | given | {"machine": machine}))
        tuned(tunables(tractor.machine, tractor.loop.sample_time_s, kp=0, ki_per_s=1), settings.tuning)


def test_the_example_of_a_scenario_is_accepted(tmp_path):
    (example,) = examples("csv")
    (tmp_path / "climb.csv").write_text(example)
    assert read_scenario(tmp_path / "climb.csv", load_project("tractor").machine).controls


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", PAGES[page.resolve()], re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert not broken


def test_the_pages_that_the_code_names_exist():
    folders = "benchmarks", "codegen", "controller", "examples", "firmware", "judge", "pil", "plant", "workflow"
    sources = (file for name in folders for file in (ROOT / name).rglob("*") if file.suffix in SOURCE_SUFFIXES)
    named = {(file.name, page) for file in sources for page in re.findall(r"docs/[\w/-]+\.md", file.read_text("utf-8"))}
    assert named
    assert not [(file, page) for file, page in named if not (ROOT / page).exists()]
