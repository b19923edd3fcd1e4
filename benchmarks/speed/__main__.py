"""Prints the tables of docs/speed.md. The exit status says whether every target was met."""

import argparse
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from swashplate import Chain, SwashplateError

from .measurement import Measurement
from .net_peers import PLAIN_C, measure_net_peers
from .nets import measure_net, net_cases
from .peer_builds import GCC
from .qp_peers import measure_daqp, measure_osqp
from .qps import ACCURACY, measure_qps, preset_qps
from .steps import MOST_FOR_ANN_STEP, measure_step

PARTS = ("nets", "qps", "steps")
Verdicts = Iterator[tuple[str, bool]]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def comparison(case: str, ours: Measurement, peers: dict[str, Measurement]) -> None:
    for tool, each in {"Swashplate": ours, **peers}.items():
        counts = f"{each.mean:,.0f}", f"{each.worst:,}", f"{each.scalar_float:,.0f}", f"{each.bytes:,}"
        ratios = f"{each.mean / ours.mean:.1f}, {each.worst / ours.worst:.1f}"
        row(case, tool, *counts, f"{each.error:.0e}", ratios, each.build)


def comparison_heading(case: str) -> None:
    heading(case, "Tool", "Mean", "Worst", "Scalar float", "Bytes", "Error", "× ours: mean, worst", "Best build")


def times_fewer(what: str, ratio: float, target: float) -> tuple[str, bool]:
    return f"{what}: {ratio:.1f}× fewer (target {target:g}×)", ratio >= target


def nets(peers: Path) -> Verdicts:
    comparison_heading("Net")
    measured = {case: measure_net(case) for case in net_cases()}
    for case, ours in measured.items():
        others = measure_net_peers(case, peers)
        comparison(case.name, ours, others)
        plain = others.pop(PLAIN_C)
        yield times_fewer(
            f"{case.name} against the best tool", min(each.mean for each in others.values()) / ours.mean, 7
        )
        yield times_fewer(f"{case.name} against plain C", plain.mean / ours.mean, 1.3)
        yield f"{case.name} has {ours.scalar_float:g} scalar float instructions", ours.scalar_float == 0
    heading("Net", "Ours", "Its multiplies and loads", "Ours × those", "The layers' alone", "Ours × those")
    for case, ours in measured.items():
        floors = case.multiply_adds_and_loads(), case.layer_instructions()
        row(case.name, ours.worst, *(cell for floor in floors for cell in (floor, f"{ours.worst / floor:.2f}")))


def qps(peers: Path, presets: list[str]) -> Verdicts:
    comparison_heading("QPs")
    for preset in presets:
        problems = preset_qps(preset)
        ours, daqp, osqp = measure_qps(problems), measure_daqp(problems, peers), measure_osqp(problems)
        comparison(f"`{preset}`", ours, {"DAQP": daqp, "OSQP": osqp})
        yield f"{preset} is within {ours.error:.1e} of range (target {ACCURACY:.0e})", ours.error <= ACCURACY
        yield times_fewer(f"{preset} against DAQP, mean", daqp.mean / ours.mean, 4)
        yield times_fewer(f"{preset} against DAQP, worst", daqp.worst / ours.worst, 3.5)
        yield times_fewer(f"{preset} against OSQP, worst", osqp.worst / ours.worst, 35)


def steps(project: str) -> Verdicts:
    chain = Chain(project, quiet=False)
    ann = measure_step(chain, "ann")
    others = {f"`mpc` on {solver}": measure_step(chain, "mpc", solver) for solver in ("active-set", "osqp")}
    heading("Whole step", "Mean", "Worst", "Scalar float", "× `ann`: mean, worst")
    for name, each in {"`ann`": ann, **others}.items():
        ratios = f"{each.mean / ann.mean:.1f}, {each.worst / ann.worst:.1f}"
        row(name, f"{each.mean:,.0f}", f"{each.worst:,}", f"{each.scalar_float:,.0f}", ratios)
    yield f"an ann step takes at most {ann.worst:,} (target {MOST_FOR_ANN_STEP:,})", ann.worst <= MOST_FOR_ANN_STEP


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers", type=Path, default=Path(".venv/peers"), help="the environment that make bench sets up"
    )
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--presets", nargs="+", default=["paper", "tractor", "forwarder"], help="whose QPs to solve")
    parser.add_argument("--project", default="paper", help="whose steps to count; it is trained if need be")
    options = parser.parse_args()
    peers = options.peers.absolute()
    if set(options.only) != {"steps"} and not (shutil.which(GCC) and (peers / "bin").is_dir()):
        raise SwashplateError(f"The peers need {GCC}, and the environment that make bench sets up in {options.peers}.")
    parts = {"nets": nets(peers), "qps": qps(peers, options.presets), "steps": steps(options.project)}
    verdicts = [verdict for part in options.only for verdict in parts[part]]
    print("", *(f"{'met   ' if met else 'MISSED'} {text}" for text, met in verdicts), sep="\n")
    return 0 if all(met for _, met in verdicts) else 1


try:
    sys.exit(main())
except SwashplateError as error:
    sys.exit(str(error))
