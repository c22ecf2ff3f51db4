"""Spends its time on the temporaries of sums or products, or on lookups in a table."""

import os
import sys

import numpy

import memwhere

COUNT = 6 << 20


def repeat(step, user_seconds=0.5):
    end = os.times().user + user_seconds
    while os.times().user < end:
        step()


def run_operation(operation):
    """Repeats operation, then reads its result at random indices.

    Filling a new array is mostly page faults, so only the reads are certain to stall on it.
    """
    repeat(operation, user_seconds=0.7)
    result = operation()
    repeat(lambda: result.take(index), user_seconds=0.2)


pool = numpy.arange(COUNT + 1000)
table, spare = pool[:COUNT], pool[COUNT:]
index = numpy.random.default_rng(1).integers(COUNT, size=COUNT // 16)
if sys.argv[1] == "named":
    memwhere.name(table=table, backwards=spare[::-2], empty=spare[:0])
    repeat(lambda: table.take(index))
elif sys.argv[1] == "products":
    run_operation(lambda: table * table)
else:
    run_operation(lambda: table + table)
print(table.sum())
