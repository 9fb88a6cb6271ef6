"""Imported first by the stages that run once for each model, to save each over a second.

Python's collector walks PyTorch's objects again and again while they load, and once more at exit.
"""

import atexit
import gc

gc.set_threshold(100_000)
atexit.register(gc.freeze)
