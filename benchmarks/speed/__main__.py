"""Prints the tables of docs/results.md. The exit status says whether every target was met."""

import argparse
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from swashplate import Chain, SwashplateError
from swashplate.codegen.controllers.library import generate
from swashplate.pil.processors import A8, M4F, Processor
from swashplate.plant.vehicle.vehicle import Vehicle
from swashplate.workflow.stages.costs import counted_runs

from .measurement import Measurement
from .net_peers import PLAIN_C, measure_net_peers
from .nets import net_cases, our_net
from .our_code import OurCode
from .peer_builds import TOOLCHAINS
from .qp_peers import measure_daqp, measure_osqp
from .qps import ACCURACY, our_solver, preset_qps
from .steps import MOST_FOR_A_VEHICLE, MOST_FOR_THE_RIG, Steps

PARTS = ("nets", "qps", "steps")
PROCESSORS = {"a8": A8, "m4f": M4F}
# The targets: so many times fewer instructions.
AGAINST_TOOLS = {A8: 9.0, M4F: 2.0}
AGAINST_DAQP = {A8: 6.0, M4F: 1.5}
AGAINST_PLAIN_C, AGAINST_OSQP = 1.3, 35.0  # on the A8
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


def portable(code: OurCode, processor: Processor) -> dict[str, Measurement]:
    """What a processor or a compiler without our assembly would run."""
    return {"Swashplate, portable": code.measure(M4F, "-DSP_PORTABLE")} if processor is M4F else {}


def times_fewer(what: str, ratio: float, target: float) -> tuple[str, bool]:
    return f"{what}: {ratio:.1f}× fewer (target {target:g}×)", ratio >= target


def nets(processor: Processor, peers: Path) -> Verdicts:
    comparison_heading(f"Net, {processor.name}")
    for case in net_cases():
        code = our_net(case)
        what = f"{case.name} on the {processor.name}"
        ours = code.measure(processor)
        tools = measure_net_peers(case, processor, peers)
        comparison(case.name, ours, portable(code, processor) | tools)
        plain = tools.pop(PLAIN_C)
        best_tool = min(each.mean for each in tools.values())
        yield times_fewer(f"{what} against the best tool", best_tool / ours.mean, AGAINST_TOOLS[processor])
        if processor is A8:
            yield times_fewer(f"{what} against plain C", plain.mean / ours.mean, AGAINST_PLAIN_C)
            yield f"{what} has {ours.scalar_float:g} scalar float instructions", ours.scalar_float == 0
    if processor is A8:
        distance_from_arithmetic()


def distance_from_arithmetic() -> None:
    heading("Net", "Ours", "Its multiplies and loads", "Ours × those", "The layers' alone", "Ours × those")
    for case in net_cases():
        ours = our_net(case).measure(A8).worst
        floors = (case.multiply_adds_and_loads(), case.layer_instructions())
        row(case.name, ours, *(cell for floor in floors for cell in (floor, f"{ours / floor:.2f}")))


def qps(processor: Processor, peers: Path, presets: list[str]) -> Verdicts:
    comparison_heading(f"QPs, {processor.name}")
    for preset in presets:
        problems = preset_qps(preset)
        what = f"{preset} on the {processor.name}"
        code = our_solver(problems)
        ours = code.measure(processor)
        daqp = measure_daqp(problems, processor, peers)
        osqp = measure_osqp(problems, processor)
        comparison(f"`{preset}`", ours, portable(code, processor) | {"DAQP": daqp, "OSQP": osqp})
        yield f"{what} is within {ours.error:.1e} of range (target {ACCURACY:.0e})", ours.error <= ACCURACY
        yield times_fewer(f"{what} against DAQP, mean", daqp.mean / ours.mean, AGAINST_DAQP[processor])
        yield times_fewer(f"{what} against DAQP, worst", daqp.worst / ours.worst, AGAINST_DAQP[processor])
        if processor is A8:
            yield times_fewer(f"{what} against OSQP, worst", osqp.worst / ours.worst, AGAINST_OSQP)


def step_rows(name: str, recorded: Steps) -> dict[str, int]:
    """Print a row for each build, and return each one's worst instruction count."""
    on_a8 = recorded.recorder.replay(A8)
    builds = {"Cortex-A8, zig -O2": on_a8, "Cortex-M4F, zig -O2": recorded.recorder.replay(M4F)}
    builds |= {f"Cortex-M4F, gcc {flags}": recorded.by_gcc(flags) for flags in ("-O2", "-O2 -flto")}
    for build, counts in builds.items():
        cycles = f"{counts.cycles.mean():,.0f}, {counts.cycles.max():,}" if counts is on_a8 else ""
        figures = counts.instructions.mean(), counts.instructions.max(), counts.scalar_float.mean()
        row(name, build, *(f"{each:,.0f}" for each in figures), cycles)
    return {build: int(counts.instructions.max()) for build, counts in builds.items()}


def steps(source: str) -> Verdicts:
    """Count a project's whole control steps. A vehicle's step runs from pedal to valve."""
    chain = Chain(source, quiet=False)
    project = chain.project
    designs = chain.build_of(["pi", "ann", "mpc"]).designs[0]
    is_vehicle = isinstance(project.machine, Vehicle)
    runs = counted_runs(project, drive=True) if is_vehicle else [project.scenario("deterministic")]
    library, on_osqp = (generate(project.settings.name, designs, solver) for solver in ("active-set", "osqp"))
    cases = {f"`{name}`": (library, name) for name in library.controllers}
    cases |= {} if is_vehicle else {"`mpc` on OSQP": (on_osqp, "mpc")}
    heading(f"Whole step, `{source}`", "Build", "Mean", "Worst", "Scalar float", "Estimated cycles: mean, worst")
    worst = {title: step_rows(title, Steps.of(project, build, name, runs)) for title, (build, name) in cases.items()}
    for (law, processor), most in (MOST_FOR_A_VEHICLE if is_vehicle else MOST_FOR_THE_RIG).items():
        for build, count in worst[f"`{law}`"].items():
            if build.startswith(processor.name):
                yield f"a step of {law} of {source} on the {build}: at most {count:,} (target {most:,})", count <= most


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers", type=Path, default=Path(".venv/peers"), help="the environment that make bench sets up"
    )
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--processors", choices=PROCESSORS, nargs="+", default=PROCESSORS, help="for nets and QPs")
    parser.add_argument(
        "--presets", nargs="+", default=["paper"], help="projects of the paper's plant, whose QPs to solve"
    )
    parser.add_argument("--project", default="paper", help="whose steps to count; it is trained if need be")
    parser.add_argument("--vehicle", default="tractor", help="a second project, likewise")
    options = parser.parse_args()
    peers = options.peers.absolute()
    processors = [PROCESSORS[each] for each in options.processors]
    compilers = [toolchain.gcc[0] for toolchain in TOOLCHAINS.values()]
    if not all(map(shutil.which, compilers)):
        raise SwashplateError(f"The benchmark needs {' and '.join(compilers)}.")
    if set(options.only) != {"steps"} and not (peers / "bin").is_dir():
        raise SwashplateError(f"The peers need the environment that make bench sets up in {options.peers}.")
    parts = {
        "nets": [nets(each, peers) for each in processors],
        "qps": [qps(each, peers, options.presets) for each in processors],
        "steps": [steps(each) for each in dict.fromkeys([options.project, options.vehicle])],
    }
    verdicts = [verdict for part in options.only for table in parts[part] for verdict in table]
    print("", *(f"{'met   ' if met else 'MISSED'} {text}" for text, met in verdicts), sep="\n")
    return 0 if all(met for _, met in verdicts) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except SwashplateError as error:
        sys.exit(str(error))
