"""Whether the model in use still suits its hospital. See docs/monitoring.md."""

from fallrisk.scoring.monitoring.charts import FEWEST_TO_RECALIBRATE
from fallrisk.scoring.monitoring.review import Monitoring, in_use, review

__all__ = ["FEWEST_TO_RECALIBRATE", "Monitoring", "in_use", "review"]
