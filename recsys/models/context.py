"""What a channel or a signal works with."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from recsys.common.budget import Budget
from recsys.models.folder import own_tables
from recsys.models.network import Network
from recsys.settings import Settings
from recsys.warehouse import Session

RETRIEVER_FILE = "retriever.onnx"


@dataclass
class Context:
    """A session, the settings, and the folder of one recall model, whose tables are the `model` schema."""

    session: Session
    settings: Settings
    recall_folder: Path
    budget: Budget = field(default_factory=Budget)

    def mount(self) -> None:
        """Make this recall model the session's."""
        self.session.clear("model")
        for file in own_tables(self.recall_folder):
            self.session.mount(f"model.{file.stem}", file)

    @cached_property
    def retriever(self) -> Network:
        return Network(self.recall_folder / RETRIEVER_FILE, self.session.threads)
