"""Keys that belong to one variant of a component, such as force control or an isochronous governor."""

from typing import Any


def with_variant_keys(table: Any, chosen: bool, variant: str, defaults: dict[str, float]) -> Any:
    """Fill in their defaults if the variant is chosen, and refuse them if it is not."""
    if chosen:
        return table | {key: value for key, value in defaults.items() if table.get(key) is None}
    for key in defaults:
        if isinstance(table, dict) and table.get(key) is not None:
            raise ValueError(f"{key} needs {variant}")
    return table
