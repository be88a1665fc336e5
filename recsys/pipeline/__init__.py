"""The one path from requests to lists. Training, evaluation, batch runs and serving all take it."""

from recsys.pipeline.candidates import Candidates
from recsys.pipeline.lists import Pipeline, UnmetRuleError
from recsys.pipeline.parameters import EVERYTHING, TEST, TRAIN, VALIDATION

__all__ = ["EVERYTHING", "TEST", "TRAIN", "VALIDATION", "Candidates", "Pipeline", "UnmetRuleError"]
