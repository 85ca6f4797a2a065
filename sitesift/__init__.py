"""Label web sites gambling, porn, attraction or normal."""

import os

# NumPy reads this when it is imported. Its idle threads would otherwise spin on the cores that the rest need.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
