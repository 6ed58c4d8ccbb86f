"""Reading, the labelled table of several groups, checks and transforms."""
