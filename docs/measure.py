"""Draws the README's drive, and copies the presets' verdicts and scorecards into the README and results.md.

Run `swashplate qualify PRESET` first, for the tractor and for any other preset that is to be shown. The tables stand
between the lines `<!-- measured: NAME -->` and `<!-- end -->`.

Usage: python -m docs.measure [FOLDER]    where FOLDER holds the presets' results; by default build
"""

import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from matplotlib.figure import Figure

from swashplate import Chain
from swashplate.common.files import write_atomically
from swashplate.judge.campaign.findings import UNSAFE
from swashplate.judge.campaign.verdict import Campaign, Verdict
from swashplate.judge.scorecard import FIGURES
from swashplate.workflow.project.preset_files import PRESETS
from swashplate.workflow.report.summary import beside, number
from swashplate.workflow.results import Qualification

from .generate import FOLDER, table

_SHOWN, _CONTROLLER = "tractor", "ann"
_HEADLINE = ("pedal_to_motion_s", "launch_s", "reversal_s", "stop_m", "overload_kmh", "held_push_pct")
_EVENTS_S = {"into a pile": 10, "back": 16, "reversal": 21, "inch, stop": 29.5, "back again": 36.5}
_BLOCK = re.compile(r"(<!-- measured: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)


def draw(results: Path, to: Path) -> None:
    chain = Chain(_SHOWN, out=results)
    trace = chain.sil(_CONTROLLER, "y-cycle").trace
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    speed, pressure = figure.subplots(2, sharex=True)
    speed.plot(trace["time_s"], trace["speed_ref_kmh"], "k--", linewidth=0.8, label="demand")
    speed.plot(trace["time_s"], trace["speed_kmh"], label="vehicle")
    speed.set_ylabel("speed, km/h")
    pressure.plot(trace["time_s"], trace["pressure_bar"])
    pressure.axhline(chain.project.machine.ratings.relief_bar, color="C1", linestyle=":", label="relief")
    pressure.set(xlabel="time, s", ylabel="pressure, bar", xlim=(0, trace["time_s"][-1]))
    for words, time_s in _EVENTS_S.items():
        speed.text(time_s, 1.02, words, ha="center", transform=speed.get_xaxis_transform())
    for axes in (speed, pressure):
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    figure.savefig(to, dpi=100)


def _unsafe_runs(verdict: Verdict) -> tuple[int, int]:
    """In the campaign, and in its search."""
    searched = verdict.search.unsafe_runs if verdict.search else 0
    return int(next(each.value or 0 for each in verdict.findings if each.key == UNSAFE)) - searched, searched


def _headline(campaign: Campaign) -> str:
    verdict = campaign.verdicts[_CONTROLLER]
    confidence, (unsafe, searched) = verdict.confidence, _unsafe_runs(verdict)
    assert confidence
    titles = (f"{FIGURES[key].title.partition(',')[0]} ({FIGURES[key].unit})" for key in _HEADLINE)
    rows = {f"`{_CONTROLLER}`": verdict.scorecard, "The machine's best": campaign.best_possible}
    return (
        table(f",{','.join(titles)}", ((name, *(number(of[key]) for key in _HEADLINE)) for name, of in rows.items()))
        + f"\n**Verdict: {'PASS' if verdict.passed else 'FAIL'}.** Of {confidence.runs:,} random runs, "
        f"{confidence.failing_runs} miss a limit, and {unsafe or 'none'} break a safety requirement. "
        f"Of {campaign.search_runs:,} more in a search for the worst cases, {searched or 'none'} do.\n"
    )


def _by_preset(campaigns: Mapping[str, Campaign], rows: Mapping[str, Callable[[Verdict], object]]) -> str:
    def cells(figure: Callable[[Verdict], object]) -> list[str]:
        return [" / ".join(str(figure(own)) for own in each.verdicts.values()) for each in campaigns.values()]

    return table("".join(f",`{name}`" for name in campaigns), ((title, *cells(of)) for title, of in rows.items()))


def _verdicts(campaigns: Mapping[str, Campaign]) -> str:
    rows: dict[str, Callable[[Verdict], object]] = {
        "Verdict": lambda verdict: "PASS" if verdict.passed else "FAIL",
        "Random runs that fail": lambda verdict: verdict.confidence and verdict.confidence.failing_runs,
        "Runs that break a safety requirement": lambda verdict: _unsafe_runs(verdict)[0],
        "The same, in the search": lambda verdict: _unsafe_runs(verdict)[1],
    }
    return _by_preset(campaigns, rows)


def _misses(campaigns: Mapping[str, Campaign]) -> str:
    """The failed requirements that no run may breach."""
    rows = [
        (f"`{name}`", each.title, beside(each.value, each.limit), number(each.limit))
        for name, campaign in campaigns.items()
        for each in campaign.verdicts[_CONTROLLER].findings
        if not each.passed and each.rule != "share" and each.key != UNSAFE
    ]
    if not rows:
        return f"On these machines `{_CONTROLLER}` meets every requirement that no run may breach.\n"
    return table(f",What `{_CONTROLLER}` misses,Worst,Bound", rows)


def _scorecards(campaigns: Mapping[str, Campaign]) -> str:
    def cell(campaign: Campaign, key: str) -> str:
        own = " / ".join(number(each.scorecard.get(key)) for each in campaign.verdicts.values())
        return f"{own} ({number(campaign.best_possible.get(key))})"

    rows = (
        (f"{figure.title}, {figure.unit}", *(cell(each, key) for each in campaigns.values()))
        for key, figure in FIGURES.items()
    )
    return table("".join(f",`{name}`" for name in campaigns), rows)


def main(results: Path) -> None:
    files = {name: results / name / "qualification/results.json" for name in (_SHOWN, *PRESETS) if name != "paper"}
    campaigns = {
        name: Qualification.model_validate_json(file.read_bytes()).campaign
        for name, file in files.items()
        if name == _SHOWN or file.exists()
    }
    tables = {
        "headline": _headline(campaigns[_SHOWN]),
        "verdicts": _verdicts(campaigns),
        "misses": _misses(campaigns),
        "scorecards": _scorecards(campaigns),
    }
    for page in (FOLDER.parent / "README.md", FOLDER / "results.md"):
        text = page.read_text(encoding="utf-8")
        write_atomically(page, _BLOCK.sub(lambda found: f"{found[1]}\n{tables[found[2]]}\n{found[3]}", text))
    draw(results / _SHOWN, FOLDER / "drive.png")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "build"))
