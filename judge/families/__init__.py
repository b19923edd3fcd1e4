"""The runs of a campaign, drawn at random."""
