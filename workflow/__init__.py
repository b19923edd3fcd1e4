"""Projects, stages, campaigns, reports and the command line."""
