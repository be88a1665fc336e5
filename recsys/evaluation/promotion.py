"""Changes which model is live, and records each decision in live.promotions."""

from collections.abc import Collection
from contextlib import suppress

from filelock import FileLock

from recsys.evaluation.contest import Decision, decide
from recsys.models import Model, ModelStore, succession
from recsys.requests import clock
from recsys.warehouse import RecsysError, Session, Warehouse
from recsys.warehouse.live.entries import post_load
from recsys.warehouse.storing import Load


class Promotions:
    """Methods that decide return a sentence that says what happened, and why."""

    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse, self._store = warehouse, ModelStore(warehouse.models)

    def live(self) -> Model | None:
        with suppress(RecsysError):
            return self._store.load(None)
        return None

    def note_incumbent(self) -> None:
        """In a folder of release 0.1.0 the newest model is live. It stays so when another is trained."""
        if self._store.names():
            with self._turn():
                if (live := self.live()) and live.reign not in (
                    reigns := succession.read(self._store.folder)
                ):
                    succession.write(self._store.folder, [*reigns, live.reign])

    def consider(self, model: Model) -> str:
        """For a model that has just been trained."""
        with self._turn():
            live = self._other_live(model)
            if live and model.settings.holdout and not live.settings.holdout:
                return f"{live.name} stays live, since {model.name} has not learned from the latest events."
            return self._apply(model, live, decide(self._warehouse, model, live))

    def promote(self, name: str, *, force: bool) -> str:
        model = self._store.load(name)
        self.note_incumbent()
        with self._turn():
            if (live := self.live()) and live.name == name:
                return f"{name} is already live."
            decision = Decision(True, "it was forced") if force else decide(self._warehouse, model, live)
            sentence = self._apply(model, live, decision, "forced" if force else "promoted")
        if not decision.passes:
            raise RecsysError(sentence)
        return sentence

    def roll_back(self) -> str:
        self._store.load(None)
        with self._turn():
            reigns = self._reigns()
            if len(reigns) < 2:
                raise RecsysError(
                    "No earlier live model is left. Choose one with `recsys promote NAME --force`."
                )
            succession.write(self._store.folder, reigns[:-1])
            self._record(reigns[-2].name, "rolled back to", reigns[-1].name, "it was live before")
        return f"{reigns[-2].name} is live again, in place of {reigns[-1].name}."

    def prune(self, keep: int, in_use: Collection[str]) -> list[str]:
        """Delete all but the `keep` newest models, the live one, the one before it, and those `in_use`."""
        if keep < 0:
            raise RecsysError(f"The number of models to keep cannot be {keep}.")
        if not self._store.names():
            return []
        self.note_incumbent()
        with self._turn():
            spared = {*in_use, *(name for name, _ in self._reigns()[-2:])}
            old = [model.name for model in self._store.all()[::-1][keep:] if model.name not in spared]
            for name in old:
                self._store.remove(name)
        return old

    def _other_live(self, model: Model) -> Model | None:
        live = self.live()
        return None if live is None or live.name == model.name else live

    def _reigns(self) -> list[succession.Reign]:
        """Those whose models can still be loaded."""
        sound = {model.reign for model in self._store.all()}
        return [reign for reign in succession.read(self._store.folder) if reign in sound]

    def _apply(self, model: Model, live: Model | None, decision: Decision, outcome: str = "promoted") -> str:
        if decision.passes:
            earlier = [reign for reign in succession.read(self._store.folder) if reign != model.reign]
            succession.write(self._store.folder, [*earlier, model.reign])
        self._record(
            model.name,
            outcome if decision.passes else "refused",
            live.name if live else None,
            decision.reason,
        )
        if decision.passes:
            return f"{model.name} is now live: {decision.reason}."
        stays = f" {live.name} stays live." if live else ""
        way_round = f"To insist: recsys promote {model.name} --force"
        return f"{model.name} is refused: {decision.reason}.{stays} {way_round}"

    def _record(self, model: str, outcome: str, live_before: str | None, reason: str) -> None:
        row = {"model": model, "outcome": outcome, "live_before": live_before, "reason": reason}
        with Session() as session:
            post_load(self._warehouse.inbox, session, Load(promotion=row | {"decided_at": str(clock.now())}))
            self._warehouse.deliver(session)

    def _turn(self) -> FileLock:
        return FileLock(self._warehouse.folder / ".promotion.lock", mode=0o666)
