"""A plan carried out: typed input, files and arrays, turned into validated batches and counts."""
