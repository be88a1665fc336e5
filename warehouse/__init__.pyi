from .engine.connection import literal as literal, quoted as quoted
from .engine.scripts import in_folder as in_folder, scripts as scripts
from .engine.session import Session as Session
from .errors import (
    BusyError as BusyError,
    LockedError as LockedError,
    OptionError as OptionError,
    RecsysError as RecsysError,
)
from .ingest.readers.lists import read_lists as read_lists, read_pairs as read_pairs
from .ingest.readers.sources import Source as Source
from .ingest.readers.spelling import as_stored as as_stored
from .ingest.source_options import SourceOptions as SourceOptions
from .runs import RunRecorder as RunRecorder
from .store import Warehouse as Warehouse
