"""The endpoints. Each checks its limits, and hands the rest to the service."""

from asyncio import wrap_future
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Annotated

import polars as pl
from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.routing import Route

from recsys import RecsysError, Rules
from recsys.cli.server import messages as sent
from recsys.cli.server.access import Access, Guard
from recsys.cli.server.config import ServerConfig
from recsys.cli.server.observing import Metrics, Observer
from recsys.cli.server.sizes import size_check
from recsys.requests import Kind
from recsys.serving.service import Health, Service
from recsys.warehouse import BusyError

EXPLAINED_EVENTS = 100


def create_app(service: Service, config: ServerConfig, hosts: Sequence[str], access: Access) -> FastAPI:
    for name, predicate in config.filters.items():
        try:
            service.check(Rules(predicate))
        except RecsysError as error:
            raise RecsysError(f"The filter {name!r} does not work. {error}") from error
    # The interactive pages are off, since they load scripts from other sites.
    app = FastAPI(
        title="recsys",
        version=version("recsys"),
        docs=None,
        # Traces would hold users' ids, and variables set for other programs can switch their export on.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        dependencies=[Depends(size_check(config))],
        responses={status: {"model": sent.Problem} for status in (422, 503)},
        exception_handlers={RecsysError: _refused, RequestValidationError: _malformed},
    )
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=config.max_body_bytes)
    app.add_middleware(Guard, access)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)
    metrics = Metrics(service.health)

    async def listed(asked: sent.Recommend, kind: Kind | None = None) -> object:
        if kind and asked.kind not in (None, kind):
            raise RecsysError(f"This endpoint makes {kind} lists. Ask /recommend for another kind.")
        found = await wrap_future(service.recommend([asked.request(config.filters, kind=kind or asked.kind)]))
        slot = {"recommendation_id": found.recommendation_ids[0], "variant": found.variants[0]}
        return {"model": found.model, "items": found.lists[0], "next_page": found.next_pages[0], **slot}

    @app.get("/health")
    async def health(request: Request, response: Response) -> Health:
        """The model and the events that are being served. It is a 503 if the warehouse cannot be followed."""
        found = service.health()
        response.status_code = 503 if found.reload_error else 200
        if not access.digests or access.keys_in(request.headers):
            return found
        # An error may quote paths and rules.
        hidden = "Send a key to see why."
        return replace(
            found, reload_error=found.reload_error and hidden, scenario_error=found.scenario_error and hidden
        )

    @app.get("/metrics", response_class=Response)
    async def prometheus() -> Response:
        return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)

    @app.post("/recommend", response_model=sent.Listed)
    async def recommend(asked: sent.Recommend) -> object:
        """A list for a user, a session, some recent events, or any mix of them."""
        return await listed(asked)

    @app.get("/recommend", response_model=sent.Listed)
    async def recommend_by_query(asked: Annotated[sent.RecommendQuery, Query()]) -> object:
        return await listed(_as_body(asked))

    @app.post("/recommend/batch", response_model=sent.ListedBatch)
    async def recommend_batch(asked: sent.RecommendBatch) -> object:
        """A list for each request, in their order."""
        requests = [
            own.request(config.filters, scenario=own.scenario or asked.scenario) for own in asked.requests
        ]
        lists = service.recommend(requests, asked.k, asked.rules(config.filters), distinct=asked.distinct)
        return vars(await wrap_future(lists))

    @app.post("/similar", response_model=sent.Listed)
    async def similar(asked: sent.Recommend) -> object:
        """The items most like some, or most often bought with them."""
        return await listed(asked, "similar")

    @app.get("/similar", response_model=sent.Listed)
    async def similar_by_query(asked: Annotated[sent.SimilarQuery, Query()]) -> object:
        return await listed(_as_body(asked), "similar")

    @app.post("/rank", response_model=sent.Listed)
    async def rank(asked: sent.Recommend) -> object:
        """All of the given items, best first."""
        return await listed(asked, "rank")

    @app.post("/popular", response_model=sent.Listed)
    async def popular(asked: sent.Recommend) -> object:
        """Best sellers, or what is rising."""
        return await listed(asked, "popular")

    @app.get("/popular", response_model=sent.Listed)
    async def popular_by_query(asked: Annotated[sent.PopularQuery, Query()]) -> object:
        return await listed(_as_body(asked), "popular")

    @app.post("/audience", response_model=sent.Members)
    async def audience(asked: sent.Audience) -> object:
        """The users who are most likely to want an item. Its process makes no other list meanwhile."""
        users = service.audience(asked.item_id, asked.k, Rules(exclude=asked.exclude), asked.as_of)
        return {"users": await wrap_future(users)}

    @app.post("/explain", response_model=sent.Explained)
    async def explain(asked: sent.Explain) -> object:
        """Why a request is shown an item, or why not. `history` has the latest 100 events."""
        item = None if asked.item_id is None else str(asked.item_id)
        found = await wrap_future(service.explain(asked.request(config.filters, items=asked.items), item))
        parts = vars(found) | {"history": found.history.head(EXPLAINED_EVENTS)}
        return {
            name: part.to_dicts() if isinstance(part, pl.DataFrame) else part for name, part in parts.items()
        }

    @app.get("/explain", response_model=sent.Explained)
    async def explain_by_query(asked: Annotated[sent.RecommendQuery, Query()]) -> object:
        return await explain(sent.Explain(**asked.model_dump(exclude_defaults=True)))

    @app.post("/events", response_model=sent.Accepted)
    async def add_events(given: sent.NewEvents) -> object:
        """Store all of the events, or none. After a 200 they are on disk, and the next list sees them."""
        accepted = await wrap_future(service.add_events(list(map(vars, given.events))))
        metrics.events.inc(accepted)
        return {"accepted": accepted}

    @app.post("/items", response_model=sent.Changed)
    async def update_items(given: sent.NewItems) -> object:
        """Add items, or change the attributes that they name."""
        return await wrap_future(service.update_items(list(map(dict, given.items))))

    @app.post("/erase", status_code=204)
    async def erase(given: sent.Erase) -> None:
        """Erase users, as `recsys remove --user` does."""
        await wrap_future(service.remove_users(given.user_ids))

    paths = {route.path for route in app.routes if isinstance(route, Route)}
    app.add_middleware(Observer, metrics, paths, logs=config.access_log)
    return app


def _as_body(query: sent.ListQuery) -> sent.Recommend:
    return sent.Recommend(**query.model_dump(exclude_defaults=True))


async def _refused(_: Request, error: RecsysError) -> JSONResponse:
    return _problem(str(error), 503 if isinstance(error, BusyError) else 422)


async def _malformed(_: Request, error: RequestValidationError) -> JSONResponse:
    # FastAPI's own answer repeats the input, which need not be valid JSON: it may hold NaN.
    problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()[:5])
    return _problem("; ".join(problems), 422)


def _problem(detail: str, status: int) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)
