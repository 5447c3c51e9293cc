"""The simulator's answers to a client that asks which models there are."""

from urllib.parse import unquote

from dispatchlab.sim.wire.delivery import CREATED
from dispatchlab.transcript import JsonObject

MODELS_PATH = "/v1/models"
LISTED_MODEL = "simulated"


def model_listing(path: str) -> JsonObject | None:
    """Describe the list of models or one model, or return None if the path asks for neither.

    Both providers use the same path, so the answer has the fields of both. Any name is a model.
    """
    if path.rstrip("/") == MODELS_PATH:
        page = {"has_more": False, "first_id": LISTED_MODEL, "last_id": LISTED_MODEL}
        return {"object": "list", "data": [_model(LISTED_MODEL)], **page}
    if path.startswith(f"{MODELS_PATH}/"):
        return _model(unquote(path.removeprefix(f"{MODELS_PATH}/")))
    return None


def _model(name: str) -> JsonObject:
    for_openai = {"object": "model", "created": CREATED, "owned_by": "dispatchlab"}
    for_anthropic = {"type": "model", "created_at": "2026-03-03T09:00:00Z", "display_name": name}
    return {"id": name, **for_openai, **for_anthropic}
