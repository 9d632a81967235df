"""A failure as Ollama tells it: one string."""

import re

from rushlight.api.common.fields import Json
from rushlight.api.http.errors import ErrorShape, as_rushlight_error


def error_line(error: Exception) -> Json:
    return {"error": as_rushlight_error(error).message}


# Apps take a 404 to mean that the model has to be pulled.
OLLAMA_ERRORS = ErrorShape(
    re.compile(r"(/v1/rag/[^/]+)?/api(/.*)?"), error_line, {"model_not_provisioned": 404}
)
