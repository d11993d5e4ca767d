"""The routes."""

from importlib.metadata import version
from itertools import islice
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, HTTPException, Request
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse

from harte_core import Classifier, HarteError, Mode
from monitor.answers import answers
from monitor.ingest.files import document_messages

MAX_BODY_BYTES = 4_000_000
MAX_ITEMS = 10_000
# The rest wait, so that requests cannot crowd the news out of the model.
_REQUESTS_AT_ONCE = 2

_ITEM = {"type": "object", "examples": [{"id": "n1", "text": "澜舟实业公告，债券未能按期兑付。"}]}
_ITEMS = {"anyOf": [_ITEM, {"type": "array", "items": _ITEM, "maxItems": MAX_ITEMS}]}
_BODY = {"required": True, "content": {"application/json": {"schema": _ITEMS}}}


def create_app(model: Classifier, default_mode: Mode) -> FastAPI:
    app = FastAPI(
        title="harte-monitor",
        version=version("harte-monitor"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # both pages load their scripts from outside
        redoc_url=None,
        max_body_size=MAX_BODY_BYTES,
    )
    # A web page could otherwise reach this port under a name of its own.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    turns = CapacityLimiter(_REQUESTS_AT_ONCE)

    def answered(body: bytes, mode: Mode) -> JSONResponse:
        try:
            messages = list(islice(document_messages(body, "the request"), MAX_ITEMS + 1))
        except HarteError as error:
            raise HTTPException(400, str(error)) from None
        if len(messages) > MAX_ITEMS:
            raise HTTPException(413, f"more than the limit of {MAX_ITEMS:,} items")
        return JSONResponse([answer for _, answer in answers(model, messages, mode)])

    @app.post("/api/classify", openapi_extra={"requestBody": _BODY})
    async def classify(request: Request, mode: Mode = default_mode) -> Any:
        """An array with one answer an item, in order, as `harte classify` prints them."""
        # A browser sends this type to another site only with that site's consent.
        if not request.headers.get("content-type", "").lower().startswith("application/json"):
            raise HTTPException(415, "send the header Content-Type: application/json")
        return await to_thread.run_sync(answered, await request.body(), mode, limiter=turns)

    return app
