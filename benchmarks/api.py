"""Time one library call in process: api.py MODULE FUNCTION INPUT SCALE

The answer goes to stdout, and the seconds per call to the last line of stderr.
"""

import importlib
import sys
import timeit

import numpy as np

SHAPES = {"vector": (10_000_000,), "rows": (1_000_000, 10), "labelled": (2_000_000, 10)}


def make_arguments(kind, scale):
    """Return a truth and a prediction."""
    if kind == "three":
        return [0.2, 0.3, 0.5], [0.1, 0.6, 0.3]
    if kind == "reversed":
        truth, _ = make_arguments("vector", scale)
        return truth, truth[::-1]
    rng = np.random.default_rng(0)
    length, *classes = SHAPES[kind]
    shape = (max(100, round(length * scale)), *classes)

    def distributions():
        weights = rng.exponential(size=shape)
        weights /= weights.sum(axis=-1, keepdims=True)
        return weights

    truth = rng.integers(shape[1], size=shape[0]) if kind == "labelled" else distributions()
    return truth, distributions()


def make_call(module_name, function_name, truth, prediction):
    module = importlib.import_module(module_name)
    arguments = (truth,) if function_name == "entropy" else (truth, prediction)
    if module_name == "scipy.stats":
        # scipy has one function for both measures, and works down the first axis by default.
        return lambda: module.entropy(*arguments, axis=-1)
    function = getattr(module, function_name)
    return lambda: function(*arguments)


def main(module_name, function_name, kind, scale):
    call = make_call(module_name, function_name, *make_arguments(kind, float(scale)))
    print(float(np.mean(call())))
    calls = 1000 if kind == "three" else 1
    print(min(timeit.repeat(call, number=calls, repeat=3)) / calls, file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
