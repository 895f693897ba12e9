"""The benchmark command: fixed cases, beside other solvers."""
