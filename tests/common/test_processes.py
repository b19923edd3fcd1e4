import subprocess

import psutil

from swashplate.common.processes import running


def test_a_process_ends_with_its_children():
    with running(["sh", "-c", "sleep 600 & echo $!; wait"], stdout=subprocess.PIPE) as process:
        grandchild = psutil.Process(int(process.stdout.readline()))
    assert process.returncode < 0
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs([grandchild], timeout=2)[1])
