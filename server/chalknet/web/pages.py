"""The page and its bundle."""

import hashlib
import html
import mimetypes
from functools import cache
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

import chalknet
from chalknet.labs.catalog import labs

_PACKAGE = Path(chalknet.__file__).parent
# An installed wheel holds the bundle; a checkout has it beside server/.
BUNDLE = _PACKAGE / "static" / "dist" if (_PACKAGE / "static").is_dir() else _PACKAGE.parents[1] / "static" / "dist"

_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "connect-src 'self' blob:; media-src blob:; object-src 'none'; base-uri 'self'; form-action 'self'"
)

# Windows may have .js registered as plain text, which browsers refuse to run as a module.
mimetypes.add_type("text/javascript", ".js")

router = APIRouter()


class Bundle(StaticFiles):
    """The scripts and styles have their hash in their names, so they can be kept for good."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        hashed = Path(path).suffix in (".js", ".css", ".woff2")
        response.headers["Cache-Control"] = "max-age=31536000, immutable" if hashed else "no-cache"
        return response


@cache
def _template() -> str:
    return (BUNDLE / "index.html").read_text(encoding="utf-8")


def build_id() -> str:
    return hashlib.sha256(_template().encode()).hexdigest()[:12]


def page(request: Request, status: int = 200) -> HTMLResponse:
    base = html.escape(request.scope.get("root_path", "") + "/")
    headers = {
        "Cache-Control": "no-cache",
        "Content-Security-Policy": _POLICY,
        "Referrer-Policy": "no-referrer",
    }
    return HTMLResponse(_template().replace("{base}", base).replace("{build}", build_id()), status, headers)


@router.get("/")
async def gallery(request: Request) -> Response:
    """A student needs to type only the server's address."""
    return page(request) if request.app.state.hosting.tier_of(request) else RedirectResponse("join")


@router.get("/join")
async def join(request: Request) -> HTMLResponse:
    return page(request)


@router.get("/labs/{lab_id}")
async def lab(request: Request, lab_id: str) -> HTMLResponse:
    return page(request, 200 if lab_id in labs() else 404)
