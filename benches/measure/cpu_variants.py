"""Variants compiled for the CPU."""

from .variants import count_variants


def run() -> None:
    count_variants("cpu")
