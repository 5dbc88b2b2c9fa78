"""Requests to a server that speaks the OpenAI chat protocol."""

import os
from typing import Any, cast
from urllib.parse import urlsplit

from branchwise.curation.llm.prompt import Question
from branchwise.support.errors import InputError, ServiceError
from branchwise.support.option_names import spell

KEY_VARIABLES = ("BRANCHWISE_LLM_KEY", "OPENAI_API_KEY")

_RETRIES, _SECONDS = 4, 120.0
_REFUSED_ROW = {400, 413, 422}  # such as a prompt that is too long, where other rows may do


class ChatClient:
    """The `openai` library waits and tries again after a time-out, a 429 or a server's error."""

    def __init__(self, url: str, model: str) -> None:
        try:
            import openai
        except ImportError as error:
            raise InputError(
                "Asking a language model needs the extra llm. Install it with: pip install '.[llm]'"
            ) from error
        try:
            address = urlsplit(url)
            sound = address.scheme in {"http", "https"} and address.hostname and address.port != 0
        except ValueError:
            sound = False
        if not sound or "@" in address.netloc or address.query:
            raise InputError(
                f"{spell('llm')} must be an address such as http://127.0.0.1:8080/v1, without a password or a query. "
                f"A key goes in the environment variable {KEY_VARIABLES[0]}."
            )
        self.url = url.rstrip("/").removesuffix("/chat/completions") + "/v1" * (not address.path.strip("/"))
        self.model, self._key = (
            model,
            next(filter(None, (os.environ.get(name, "").strip() for name in KEY_VARIABLES)), ""),
        )
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"The key in {' or '.join(KEY_VARIABLES)} has characters that no key has. Set it again.")
        self._client = openai.OpenAI(
            base_url=self.url, api_key=self._key or "none", max_retries=_RETRIES, timeout=_SECONDS
        )
        self._plain = False  # once the server has refused the optional fields
        self.refusal = ""

    def ask(self, question: Question) -> str | None:
        """None when the server refuses this row. `refusal` then says why."""
        import openai

        for plain in (True,) if self._plain else (False, True):
            fields: dict[str, Any] = {} if plain else {"response_format": question.response_format, "temperature": 0}
            try:
                reply = self._client.chat.completions.create(
                    model=self.model, messages=cast(Any, question.messages), **fields
                )
                content = reply.choices[0].message.content
            except openai.APIStatusError as error:
                cause = self._hide_key(error.message)[:300]
                if error.status_code in _REFUSED_ROW:
                    self.refusal = cause
                    continue
                if error.status_code in {401, 403, 404}:
                    remedy = f"Check {spell('llm')}, {spell('llm_model')} and the key in {KEY_VARIABLES[0]}."
                    raise InputError(f"{self.url} refused the request: {cause}\n{remedy}") from None
                raise ServiceError(f"{self.url} kept failing: {cause}") from None
            except openai.APIConnectionError as error:
                raise ServiceError(f"{self.url} does not answer: {self._hide_key(error.message)}") from None
            except (AttributeError, LookupError, TypeError, ValueError):
                raise ServiceError(
                    f"{self.url} does not answer in the OpenAI chat protocol. Check {spell('llm')}."
                ) from None
            self._plain |= plain
            return self._hide_key(str(content or ""))
        return None

    def _hide_key(self, text: str) -> str:
        return text.replace(self._key, "[the key]") if self._key else text
