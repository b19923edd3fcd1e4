"""Progress on standard error: a bar on a terminal, and a line for each job elsewhere."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar


@dataclass(frozen=True)
class Progress:
    quiet: bool = True

    def say(self, text: str) -> None:
        Console(stderr=True, quiet=self.quiet).print(text, markup=False, highlight=False, soft_wrap=True)

    @contextmanager
    def job(self, title: str) -> Iterator[Callable[[float], None]]:
        console, started = Console(stderr=True), time.monotonic()
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        with Bar(*columns, console=console, transient=True, disable=self.quiet or not console.is_terminal) as bar:
            task = bar.add_task(title, total=None)
            yield lambda share: bar.update(task, total=1, completed=share)
        self.say(f"{title}: {time.monotonic() - started:.1f} s")
