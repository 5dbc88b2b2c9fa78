"""Settings as checked values, and the messages for wrong ones."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from branchwise.support.errors import InputError, nearest, quote


class CheckedSettings(BaseModel):
    """A setting that is None is chosen from the size and shape of the data."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        for key in values:
            if key not in cls.model_fields:
                guess = nearest(str(key), cls.model_fields)
                raise InputError(
                    f"This model has no setting {quote(key)}. Its settings are: {', '.join(sorted(cls.model_fields))}."
                    + (f"\nDid you mean {guess}?" if guess else "")
                )
        try:
            return cls(**values)
        except ValidationError as error:
            problems = (
                f"The setting {problem['loc'][0]} cannot be {quote(problem['input'])}. "
                f"{problem['msg'].replace('Input', 'It', 1).removeprefix('Value error, ')}."
                for problem in error.errors()
            )
            raise InputError("\n".join(problems)) from None

    def with_defaults(self, **defaults: Any) -> Self:
        """A copy in which those of the named settings that the user left open have the given values."""
        given = self.model_dump(exclude_unset=True, exclude_none=True)
        return self.model_copy(update={key: value for key, value in defaults.items() if key not in given})
