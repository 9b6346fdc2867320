"""From the options and a preview of the input: every reading that could fit, and the one that does."""
