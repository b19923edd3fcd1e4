"""What the terminal shows of a verdict."""

from collections.abc import Sequence

from swashplate.workflow.results import Qualification, Study

from .summary import Table, wrapped
from .verdict_tables import brief_findings, driveability_table
from .wording import Opening


def verdict_in_brief(results: Study | Qualification, judged: Sequence[str]) -> tuple[str, list[Table]]:
    """The opening lines, of which the first is the verdict, and the tables."""
    opening, campaign = Opening.of(results, judged), results.campaign
    tables = [driveability_table(campaign), brief_findings(opening.controller, campaign.verdicts[opening.controller])]
    for gear, other in campaign.other_gears.items():
        if not (verdict := other.verdicts[opening.controller]).passed:
            tables.append(brief_findings(f"{opening.controller} in gear {gear}", verdict))
    return "\n".join([opening.headline, *map(wrapped, opening.lines)]), [each for each in tables if each]
