"""Studies and benchmarks that run poisson7 and read its reports."""
