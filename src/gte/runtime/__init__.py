"""Devices, threads and processes."""

SHARERS = (
    "GTE_STAGES_ON_GPU"  # the variable in which `gte run` tells a stage how many share its GPU
)
