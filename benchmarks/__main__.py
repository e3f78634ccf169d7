import importlib
import os
import pkgutil
import sys

import benchmarks

# Set before numpy loads, so that every side has one thread.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

for name in sys.argv[1:] or [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]:
    if name != "__main__" and hasattr(module := importlib.import_module(f"benchmarks.{name}"), "main"):
        print(f"\n## {name}\n", flush=True)
        module.main()
