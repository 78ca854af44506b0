"""Everything between a request and its answer: the gate, robots.txt and the host's health."""
