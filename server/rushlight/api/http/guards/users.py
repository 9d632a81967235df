"""With no key, what a peer may call: all for the server's user and root, and nothing for another user."""

import re

from starlette.types import Scope

from rushlight.api.http.guards.peers.identity import Peer
from rushlight.errors import RushlightError

_PEER = "rushlight.peer"
# A new route is closed until it is listed here. A dialect checks its own fields, through `Caller`.
_REACHES_NOTHING_PRIVATE = re.compile(
    r"/v1/(chat/completions|completions|responses|embeddings|tokenize|device|diagnostics|stop)/?"
    r"|/v1/messages(/count_tokens)?|(/v[12])?/rerank|/api/(chat|generate|embed|embeddings|tags|show|ps|pull|version)"
    r"|/v1/(models|provision)(/.*)?|/metrics|/openapi\.json"
)
_REMEDY = "Start the server with RUSHLIGHT_API_KEY and send that key, or set allow_no_key to let everyone in."


def admit(peer: Peer, path: str, scope: Scope) -> RushlightError | None:
    scope[_PEER] = peer
    if peer is Peer.OTHER:
        message = f"This server has no API key, so only the user who runs it may call it. {_REMEDY}"
        return RushlightError("forbidden_user", message)
    if peer is Peer.UNKNOWN and not _REACHES_NOTHING_PRIVATE.fullmatch(path):
        return unknown_user()
    return None


def is_unknown(scope: Scope) -> bool:
    return scope.get(_PEER) is Peer.UNKNOWN


def unknown_user(param: str | None = None) -> RushlightError:
    message = (
        "This server has no API key and cannot tell which user is calling, "
        f"so documents and stored responses are closed. {_REMEDY}"
    )
    return RushlightError("unknown_user", message, param=param)
