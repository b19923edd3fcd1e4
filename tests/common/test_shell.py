import json
import subprocess
import sys
from pathlib import PureWindowsPath

from swashplate.common.shell import command_line


def test_a_shell_reads_each_word_as_it_was():
    words = ["", "a b", "it's", 'say "x"', "$HOME", "`id`", "a;b&c", "50%", "a\\b", "~", "*", "#1 (ä)", "x\ny", "!"]
    line = command_line(sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))", *words)
    assert json.loads(subprocess.check_output(["sh", "-c", line])) == words


def test_a_usual_path_needs_nothing_that_cmd_lacks():
    line = command_line("sil", PureWindowsPath(r"C:\R&D (new)\loader.toml"), "faults:17+4")
    assert line == 'sil "C:/R&D (new)/loader.toml" faults:17+4'
