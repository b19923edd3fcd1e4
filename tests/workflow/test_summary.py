from swashplate.workflow.summary import Cell, verdict_table


def test_only_a_figure_with_a_requirement_passes_or_fails():
    findings = [
        {"key": str(limit), "title": "", "value": 2, "limit": limit, "at_least": False, "passed": limit != 1}
        for limit in (None, 1, 3)
    ]
    campaign = {"verdicts": {"pi": {"passed": False, "findings": findings}}, "runs": {}, "recommended": None}
    assert [row[-1] for row in verdict_table(campaign).rows[1:]] == [Cell("2"), Cell("2 FAIL", False), Cell("2", True)]
