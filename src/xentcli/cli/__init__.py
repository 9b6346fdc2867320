"""One module for each command. They import numpy only when they run, which keeps --help quick."""
