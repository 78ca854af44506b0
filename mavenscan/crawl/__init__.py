"""The life of one run: its arguments, JOBDIR, signals and endings."""
