"""What a caller asks for, and how that becomes tables. Nothing here knows about models."""

from recsys.requests.request import Event, Likeness, Request, similar_to
from recsys.requests.rules import NO_RULES, Rules
from recsys.requests.tables import Requests, Terms

__all__ = ["NO_RULES", "Event", "Likeness", "Request", "Requests", "Rules", "Terms", "similar_to"]
