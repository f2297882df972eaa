"""ROS 2 nodes: thin shells over the mavevo library."""

import os

# NumPy's BLAS does no work here, and its idle threads would spin on the simulator's cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
