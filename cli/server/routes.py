"""The endpoints. Each checks its limits, and hands the rest to the service."""

from asyncio import wrap_future
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated

import polars as pl
from fastapi import Depends, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from recsys import RecsysError, Rules
from recsys.cli.server import messages as sent
from recsys.cli.server.access import Access, Guard
from recsys.cli.server.config import ServerConfig
from recsys.cli.server.sizes import require_at_most, size_check
from recsys.serving.service import Health, Service
from recsys.warehouse import BusyError

DEFAULT_K = 20
EXPLAINED_EVENTS = 100


def create_app(service: Service, config: ServerConfig, hosts: Sequence[str], access: Access) -> FastAPI:
    for name, predicate in config.filters.items():
        try:
            service.check(Rules(predicate)).result()
        except RecsysError as error:
            raise RecsysError(f"The filter {name!r} does not work. {error}") from error
    # The interactive pages are off, since they load scripts from other sites.
    app = FastAPI(
        title="recsys",
        version=version("recsys"),
        docs_url=None,
        redoc_url=None,
        # Traces would hold users' ids, and variables set for other programs can switch their export on.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        dependencies=[Depends(size_check(config))],
        responses={status: {"model": sent.Problem} for status in (422, 503)},
        exception_handlers={RecsysError: _refused, RequestValidationError: _malformed},
    )
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=config.max_body_bytes)
    app.add_middleware(Guard, access)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)

    def terms(asked: sent.Filters) -> tuple[int, Rules]:
        k = asked.k or min(DEFAULT_K, config.max_k)
        require_at_most("k", k, config.max_k)
        if asked.filter is not None and asked.filter not in config.filters:
            known = ", ".join(config.filters) or "none"
            raise RecsysError(f"There is no filter {asked.filter!r}. This server has: {known}.")
        where = None if asked.filter is None else config.filters[asked.filter]
        own = asked.model_dump(include={"max_run", "exclude"})
        return k, Rules(where, asked.allow, asked.deny, asked.match, **own)

    @app.get("/health")
    async def health() -> Health:
        """The model and the events that are being served."""
        return service.health()

    @app.post("/recommend", response_model=sent.Recommended)
    async def recommend(asked: sent.Recommend) -> object:
        """A list for a user, a session, some recent events, or any mix of them."""
        found = await wrap_future(service.recommend([asked.request()], *terms(asked)))
        return {"model": found.model, "items": found.lists[0]}

    @app.get("/recommend", response_model=sent.Recommended)
    async def recommend_by_query(asked: Annotated[sent.RecommendQuery, Query()]) -> object:
        return await recommend(sent.Recommend(**dict(asked)))

    @app.post("/recommend/batch", response_model=sent.RecommendedBatch)
    async def recommend_batch(asked: sent.RecommendBatch) -> object:
        """A list for each request, in their order."""
        requests = [visitor.request() for visitor in asked.requests]
        return vars(await wrap_future(service.recommend(requests, *terms(asked))))

    @app.post("/similar", response_model=sent.SimilarItems)
    async def similar(asked: sent.Similar) -> object:
        """The items most like one item."""
        found = await wrap_future(service.similar(str(asked.item_id), asked.by, *terms(asked)))
        return {"model": found.model, "items": found.lists[0]}

    @app.get("/similar", response_model=sent.SimilarItems)
    async def similar_by_query(asked: Annotated[sent.SimilarQuery, Query()]) -> object:
        return await similar(sent.Similar(**dict(asked)))

    @app.post("/explain", response_model=sent.Explained)
    async def explain(asked: sent.Explain) -> object:
        """Why a request is shown an item, or why not. `history` has the latest 100 events."""
        item = None if asked.item_id is None else str(asked.item_id)
        found = await wrap_future(service.explain(asked.request(), item, *terms(asked)))
        parts = vars(found) | {"history": found.history.head(EXPLAINED_EVENTS)}
        return {
            name: part.to_dicts() if isinstance(part, pl.DataFrame) else part for name, part in parts.items()
        }

    @app.get("/explain", response_model=sent.Explained)
    async def explain_by_query(asked: Annotated[sent.ExplainQuery, Query()]) -> object:
        return await explain(sent.Explain(**dict(asked)))

    @app.post("/events", response_model=sent.Accepted)
    async def add_events(given: sent.NewEvents) -> object:
        """Store all of the events, or none. After a 200 they are on disk, and the next list sees them."""
        return {"accepted": await wrap_future(service.add_events(list(map(vars, given.events))))}

    @app.post("/items", response_model=sent.Changed)
    async def update_items(given: sent.NewItems) -> object:
        """Add items, or change the attributes that they name."""
        return await wrap_future(service.update_items(list(map(dict, given.items))))

    @app.post("/erase", status_code=204)
    async def erase(given: sent.Erase) -> None:
        """Erase users, as `recsys remove --user` does."""
        await wrap_future(service.remove_users(given.user_ids))

    return app


async def _refused(_: Request, error: RecsysError) -> JSONResponse:
    return _problem(str(error), 503 if isinstance(error, BusyError) else 422)


async def _malformed(_: Request, error: RequestValidationError) -> JSONResponse:
    # FastAPI's own answer repeats the input, which need not be valid JSON: it may hold NaN.
    problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()[:5])
    return _problem("; ".join(problems), 422)


def _problem(detail: str, status: int) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)
