"""A file, a sheet or many shards, as blocks of rows."""
