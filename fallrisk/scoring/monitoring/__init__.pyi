from .charts import CHARTS as CHARTS, FEWEST_TO_RECALIBRATE as FEWEST_TO_RECALIBRATE, LIMIT as LIMIT
from .drift import LATEST_DAYS as LATEST_DAYS
from .review import Monitoring as Monitoring, in_use as in_use, review_model as review_model
