from .fhir import risk_assessments as risk_assessments
from .notices import CARE_CHANGES as CARE_CHANGES, Alarm as Alarm
from .replay import differences as differences, model_of as model_of, replayed as replayed
from .requested_time import instant_of as instant_of, last_scheduled as last_scheduled
from .run import Run as Run, Saved as Saved, Scores as Scores
from .scorer import Deployment as Deployment, ScoredPeriod as ScoredPeriod
