"""Statistics of many rows, each a tally that merges, and the one pass that gathers them."""
