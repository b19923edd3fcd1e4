import pytest

from swashplate.workflow.store.versions import method_digest

MODULES = {
    "design/method.py": '''"""Prose."""
from swashplate.design import gains
from .unused_name import VALUE
DRIVER = "driver.c"
def design(x):
    from swashplate.design.late import LATE
    if x < 0:
        raise ValueError("negative")  # why
    return x + 1
''',
    "design/gains.py": "KP = 1\n",
    "design/unused_name.py": "VALUE = 1\n",
    "design/late.py": "LATE = 1\n",
    "design/other.py": "OTHER = 1\n",
    "design/driver.c": "int gain = 1; /* why */\n",
}


def changes_the_digest(package, modules, file, old, new):
    before, text = method_digest(package, modules), (package / file).read_text()
    assert old in text
    (package / file).write_text(text.replace(old, new, 1))
    return method_digest(package, modules) != before


@pytest.mark.parametrize(
    ("file", "old", "new", "counts"),
    [
        ("method.py", "Prose", "Other prose", False),
        ("method.py", "# why", "", False),
        ("method.py", "negative", "below zero", False),
        ("method.py", "x + 1", "(\n x+1)", False),
        ("driver.c", "why", "because", False),
        ("other.py", "1", "2", False),
        ("method.py", "x + 1", "x + 2", True),
        ("method.py", "ValueError", "KeyError", True),
        *((name, "1", "2", True) for name in ("gains.py", "unused_name.py", "late.py", "driver.c")),
    ],
)
def test_only_what_is_computed_counts(tmp_path, file, old, new, counts):
    (tmp_path / "design").mkdir()
    for name, text in MODULES.items():
        (tmp_path / name).write_text(text)
    assert changes_the_digest(tmp_path, ["swashplate.design.method"], f"design/{file}", old, new) == counts
