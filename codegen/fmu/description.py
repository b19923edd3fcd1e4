"""`modelDescription.xml`, as section 2.2 of FMI 2.0 defines it."""

import math
from importlib.metadata import version
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from swashplate.common.signal import ANY
from swashplate.common.units import BAR, CC_PER_REV, RPM

from .model import Model, Variable

# Each unit in SI: the exponents, and then SI value = factor × value + offset.
_BASE_UNITS: dict[str, dict[str, float]] = {
    "%": {"factor": 0.01},
    "bar": {"kg": 1, "m": -1, "s": -2, "factor": BAR},
    "cm³/rev": {"m": 3, "rad": -1, "factor": CC_PER_REV},
    "kN": {"kg": 1, "m": 1, "s": -2, "factor": 1e3},
    "kW": {"kg": 1, "m": 2, "s": -3, "factor": 1e3},
    "kg": {"kg": 1},
    "km/h": {"m": 1, "s": -1, "factor": 1e3 / 3600},
    "l/h": {"m": 3, "s": -1, "factor": 1e-3 / 3600},
    "l/min": {"m": 3, "s": -1, "factor": 1e-3 / 60},
    "mA": {"A": 1, "factor": 1e-3},
    "m/s²": {"m": 1, "s": -2},
    "1/s": {"s": -1},
    "N·m": {"kg": 1, "m": 2, "s": -2},
    "rev/min": {"rad": 1, "s": -1, "factor": RPM},
    "s": {"s": 1},
    "°C": {"K": 1, "offset": 273.15},
}


def model_description(model: Model) -> bytes:
    root = Element(
        "fmiModelDescription",
        fmiVersion="2.0",
        modelName=model.identifier,
        guid=model.guid,
        description=model.description,
        generationTool=f"Swashplate {version('swashplate')}",
    )
    _add_capabilities(root, model)
    units = SubElement(root, "UnitDefinitions")
    for unit in sorted({each.signal.unit for each in model.variables if not each.signal.is_integer} - {""}):
        definition = SubElement(units, "Unit", name=unit)
        if unit in _BASE_UNITS:  # Without one, an importer shows the unit and does not convert it.
            SubElement(definition, "BaseUnit", {name: str(value) for name, value in _BASE_UNITS[unit].items()})
    categories = SubElement(root, "LogCategories")
    for category in ("logStatusDiscard", "logStatusError"):
        SubElement(categories, "Category", name=category)
    SubElement(root, "DefaultExperiment", startTime="0", stepSize=str(model.sample_time_s))
    variables = SubElement(root, "ModelVariables")
    for reference, variable in enumerate(model.variables):
        _add_variable(variables, reference, variable)
    _add_structure(root, model.variables)
    indent(root)
    xml: bytes = tostring(root, encoding="UTF-8", xml_declaration=True)
    return xml


def _add_capabilities(root: Element, model: Model) -> None:
    capabilities = SubElement(
        root,
        "CoSimulation",
        modelIdentifier=model.identifier,
        canHandleVariableCommunicationStepSize="true",
        canInterpolateInputs=str(model.interpolates_inputs).lower(),
        canGetAndSetFMUstate="true",
        canSerializeFMUstate="true",
    )
    files = SubElement(capabilities, "SourceFiles")
    for name in sorted(name for name in model.sources if name.endswith(".c")):
        SubElement(files, "File", name=name)


def _add_variable(parent: Element, reference: int, variable: Variable) -> None:
    signal = variable.signal
    scalar = SubElement(
        parent,
        "ScalarVariable",
        name=signal.name,
        valueReference=str(reference),
        description=signal.meaning,
        causality=variable.causality,
        variability=_variability(variable),
    )
    typed = SubElement(scalar, "Integer" if signal.is_integer else "Real")
    number = int if signal.is_integer else float
    if signal.unit and not signal.is_integer:  # FMI 2.0's integers have none
        typed.set("unit", signal.unit)
    if variable.causality != "output":
        typed.set("start", str(number(variable.start)))
    for name, limit in zip(("min", "max"), signal.valid if variable.checked else ANY, strict=True):
        if math.isfinite(limit):
            typed.set(name, str(number(limit)))


def _variability(variable: Variable) -> str:
    if variable.causality == "parameter":
        return "fixed"
    return "discrete" if variable.sampled or variable.signal.is_integer else "continuous"


def _add_structure(root: Element, variables: list[Variable]) -> None:
    """Outputs change only in a step, so a loop of the two FMUs is not algebraic. Indices count from 1."""
    numbered = list(enumerate(variables, 1))
    outputs = [str(index) for index, each in numbered if each.causality == "output"]
    first_knowns = [str(index) for index, each in numbered if each.causality != "output" and each.read_at_start]
    structure = SubElement(root, "ModelStructure")
    for section, knowns in (("Outputs", []), ("InitialUnknowns", first_knowns)):
        unknowns = SubElement(structure, section)
        for index in outputs:
            SubElement(unknowns, "Unknown", index=index, dependencies=" ".join(knowns))
