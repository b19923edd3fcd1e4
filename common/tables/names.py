"""Columns' names, and the units that they state."""

import re
import unicodedata

PLAIN_NUMBER = "1"

# Each unit as pint reads it, and how benches spell it, in `plain` form. The list is closed, because pint would take
# Nm for a yarn count, mpa for nothing, and 1/min for radians a minute.
SPELLINGS = {
    "%": "pct percent",
    "s": "s sec secs second seconds",
    "ms": "ms msec millis milliseconds",
    "microsecond": "microsecond microseconds micros μs us usec",
    "ns": "ns nsec nanoseconds",
    "min": "min minutes",
    "h": "h hr hours",
    "rpm": "rpm 1_min r_min u_min rev_min revs_min tr_min min_1 upm",
    "rps": "rps 1_s r_s u_s rev_s s_1",
    "rad/s": "rad_s rad_sec radps rads",
    "Hz": "hz",
    "deg": "deg degree degrees",
    "rad": "rad",
    "bar": "bar bars barg bar_g",
    "mbar": "mbar",
    "Pa": "pa n_m2",
    "kPa": "kpa",
    "MPa": "mpa n_mm2",
    "psi": "psi psig psid lbf_in2",
    "kgf/cm^2": "kgf_cm2 kg_cm2 kp_cm2",
    "atm": "atm",
    "N m": "nm n_m",
    "daN m": "danm dan_m",
    "kN m": "knm kn_m",
    "kgf m": "kgfm kgf_m",
    "lbf ft": "lbft lb_ft lbf_ft ftlb ft_lb ft_lbs ft_lbf",
    "lbf in": "lbin lb_in lbf_in inlb in_lbs in_lb in_lbf",
    "N": "n",
    "daN": "dan",
    "kN": "kn",
    "kgf": "kgf",
    "lbf": "lbf",
    "kg": "kg",
    "t": "t tonne tonnes",
    "lb": "lb lbs",
    "W": "w",
    "kW": "kw",
    "hp": "hp bhp",
    "cc": "cc ccm cm3 ml cc_rev cc_r ccm_u cm3_rev cm3_r cm3_u ml_rev ml_r",
    "in^3": "in3 cu_in in3_rev in3_r cu_in_rev cipr",
    "m^3": "m3 m3_rev",
    "l/min": "l_min lmin lpm dm3_min",
    "ml/min": "ml_min cc_min cm3_min",
    "l/s": "l_s",
    "l/h": "l_h lph",
    "m^3/s": "m3_s",
    "m^3/h": "m3_h",
    "gal/min": "gpm usgpm us_gpm gal_min",
    "km/h": "kmh km_h kph kmph km_hr",
    "m/s": "m_s mps",
    "mph": "mph mi_h",
    "ft/s": "ft_s",
    "cSt": "cst mm2_s",
    "m^2/s": "m2_s",
    "mPa s": "mpa_s mpas",
    "Pa s": "pa_s",
    "degC": "c degc deg_c celsius",
    "degF": "f degf deg_f fahrenheit",
    "K": "k kelvin",
}
_UNITS = {spelling: unit for unit, spellings in SPELLINGS.items() for spelling in spellings.split()}
# Endings that are as often an index, as in `port_c` or `speed_min`, and what a name must hold for them to be a unit.
_ONLY_AFTER = {
    **dict.fromkeys(["c", "f", "k"], "temp|(?<!c)oil|^(d|delta_?)?t(_|$)"),
    **dict.fromkeys(["s", "ms", "us", "ns", "min", "h"], "time|zeit|^t$"),
    "n": "force|pull|drawbar",
    "t": "mass|load",
    "w": "power",
    **dict.fromkeys(["in_lb", "in_lbs", "in_lbf"], "torque"),
}
_WITHOUT_UNIT = ("-", "–", "1", "fraction", "dimensionless")
_LONGEST_UNIT_WORDS = 3
_DIFFERENCE = re.compile(
    r"(?<![^_])(delta|δ|diff|d_?t(emp)?(?![^_])|(offset|rise|drop|error|drift|bias|change|increase|spread)(?![^_]))|differenz"
)
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]$")


def plain(name: str) -> str:
    """`Pressure (bar)` and `pressure_bar` name the same column."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


def _with_signs_spelt(text: str) -> str:
    return plain(text.replace("%", " pct ").replace("°", " deg ").replace("^", ""))


def known_unit(text: str) -> str | None:
    """The one spelling of a unit: `1/min` is `rpm`."""
    return _UNITS.get(_with_signs_spelt(unicodedata.normalize("NFKC", text)))


def is_unit(cell: str) -> bool:
    return known_unit(cell) is not None or re.fullmatch(r"[(\[].*[)\]]", cell) is not None


def says_percent(name: str) -> bool:
    return not {"pct", "percent"}.isdisjoint(_with_signs_spelt(name).split("_"))


def is_difference(name: str) -> bool:
    """Of two temperatures, for instance, so that 10 °C of it are 10 K."""
    return _DIFFERENCE.search(plain(name)) is not None


def stem_and_unit(name: str, beside: str = "") -> tuple[str, str]:
    """What a name calls its quantity, and the unit: that `beside` it in a row of units, in brackets, or at its end.

    The unit is empty if none is stated, and is kept as written if it is not a known one.
    """
    name = unicodedata.normalize("NFKC", name).strip()
    bracketed = "".join(_BRACKETED.findall(name)).strip()
    stem, ending = _split_ending(_with_signs_spelt(_BRACKETED.sub("", name)))
    stem = re.sub(r"(?<![^_])temp(?![^_])", "temperature", stem)
    beside = beside.strip("()[] ")
    stated = beside or bracketed
    if stated.casefold() in _WITHOUT_UNIT:
        return stem, ending or known_unit(bracketed) or PLAIN_NUMBER
    # After a name that ends in its unit, other words in brackets are a remark.
    return stem, known_unit(stated) or beside or ending or bracketed


def _split_ending(name: str) -> tuple[str, str]:
    if name in _UNITS and name not in _ONLY_AFTER:
        return name, _UNITS[name]
    words = name.split("_")
    for start in range(max(len(words) - _LONGEST_UNIT_WORDS, 1), len(words)):
        stem, ending = "_".join(words[:start]), "_".join(words[start:])
        if ending in _UNITS and re.search(_ONLY_AFTER.get(ending, ""), stem):
            return stem, _UNITS[ending]
    return name, ""


def spellings(cell: str, beside: str = "") -> set[str]:
    """The names that a column answers to as it stands: `Speed (rpm)` is `speed_rpm`, and `speed` too."""
    bare = _BRACKETED.sub("", cell)
    if not plain(bare):
        return {plain(cell)}
    return {plain(cell), plain(cell.replace("%", " pct")), plain(bare), plain(f"{bare} {beside}")}
