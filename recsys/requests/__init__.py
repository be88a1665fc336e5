"""What a caller asks for, and how that becomes tables. Nothing here knows about models."""

from recsys.requests.request import Event, Kind, Request
from recsys.requests.rules import NO_RULES, Rules
from recsys.requests.scenarios import Scenarios
from recsys.requests.tables import Requests, Terms

__all__ = ["NO_RULES", "Event", "Kind", "Request", "Requests", "Rules", "Scenarios", "Terms"]
