"""One module per device library. They load drivers, so only the child process imports them."""
