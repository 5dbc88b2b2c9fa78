"""The HTML pages, which load nothing from elsewhere and cannot be framed."""

from importlib.resources import files

from fastapi.responses import HTMLResponse

_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src 'self'; "
    "frame-ancestors 'none'"
)


def html_page(name: str) -> HTMLResponse:
    html = files(__package__).joinpath(name).read_text(encoding="utf-8")
    return HTMLResponse(html, headers={"Content-Security-Policy": _POLICY})
