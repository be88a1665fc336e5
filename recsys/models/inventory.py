"""Lists the models of a warehouse."""

import polars as pl

from recsys.models.folder import Model, ModelStore


def list_models(store: ModelStore, sound: list[Model]) -> pl.DataFrame:
    """A row for each sound model, followed by a row of the kind "damaged" for each other folder."""
    rows: list[tuple[object, ...]] = [
        (
            model.name,
            model.manifest.preset,
            "holdout" if model.settings.holdout else "serving",
            model.manifest.created_at.replace(tzinfo=None, microsecond=0),
            model.manifest.learned_until,
            model.manifest.training["validation"]["recall@20"],
        )
        for model in sound
    ]
    names = {model.name for model in sound}
    rows += [(name, None, "damaged", None, None, None) for name in store.names() if name not in names]
    columns = ["model", "preset", "kind", "created_at", "learned_until", "validation_recall@20"]
    return pl.DataFrame(rows, columns, orient="row")
