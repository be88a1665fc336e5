from .content import content_vectors as content_vectors
from .context import Context as Context
from .folder import Model as Model, ModelStore as ModelStore
from .rankers import RANKERS as RANKERS
from .rankers.encoder import Encoder as Encoder, Rows as Rows
from .retrievers import RETRIEVERS as RETRIEVERS, Fitted as Fitted
from .vocabulary import FIRST_CODE as FIRST_CODE, item_vectors as item_vectors
