"""Every figure in docs/benchmarks.md: `.ci/postgres python -m benchmarks`."""

import subprocess
import sys

PARTS = (
    *("commands", "study", "job", "windows", "sites", "cards", "adjustment", "regression"),
    *("workload", "scale", "networks", "intervals", "transport", "sepsis", "feeds"),
)

failed = []
for part in PARTS:
    print(f"== {part}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{part}"], check=False).returncode:
        failed.append(part)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
