"""The pages with their scripts and styles. They load nothing from elsewhere and cannot be framed."""

from importlib.resources import files

from fastapi import FastAPI, Response

_POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; frame-ancestors 'none'"


def add_page(app: FastAPI, name: str) -> None:
    """Serve pages/NAME.html at the root."""

    def add_file(route: str, file: str, kind: str) -> None:
        content = (files(__package__) / "pages" / file).read_bytes()
        headers = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-cache"}
        app.get(route, include_in_schema=False)(lambda: Response(content, media_type=kind, headers=headers))

    add_file("/", f"{name}.html", "text/html")
    add_file(f"/static/{name}.css", f"{name}.css", "text/css")
    add_file(f"/static/{name}.js", f"{name}.js", "text/javascript")
