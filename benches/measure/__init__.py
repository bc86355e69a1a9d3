"""The benchmarks that share a process with Python peers. Usage: python -m measure GROUP..."""
