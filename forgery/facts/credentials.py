"""C2PA Content Credentials, checked with the official library and no network."""

import io
import json
from typing import Any

_OFFLINE = {"verify": {"remote_manifest_fetch": False, "ocsp_fetch": False}, "core": {"allowed_network_hosts": []}}
_STATES = {
    "Trusted": "Valid, and signed by a trusted signer.",
    "Valid": "The signature is intact and the picture matches it. Who signed was not checked against a trust list.",
}


def content_credentials(data: bytes) -> list[tuple[str, str]]:
    try:
        import c2pa
    except ImportError:
        return [("Status", "Not checked: this needs the c2pa extra.")]
    try:
        with (
            c2pa.Context.from_dict(_OFFLINE) as context,
            c2pa.Reader(None, io.BytesIO(data), context=context) as reader,
        ):
            store = json.loads(reader.json())
    except (c2pa.C2paError.ManifestNotFound, c2pa.C2paError.NotSupported):
        return [("Status", "None. Most photos have none.")]
    except c2pa.C2paError as error:
        remote = "remote" in str(error).lower()
        return [("Status", "Kept on another server, which was not contacted." if remote else "They could not be read.")]
    manifest = store.get("manifests", {}).get(store.get("active_manifest"), {})
    signature = manifest.get("signature_info") or {}
    # Earlier manifests count too: a generated picture stays generated after an edit is signed over it.
    origins = [
        str(a.get("digitalSourceType", "")) for each in store.get("manifests", {}).values() for a in _actions(each)
    ]
    rows = {
        "Status": _STATES.get(
            store.get("validation_state"), "Invalid: the file changed after signing, or the signature is faulty."
        ),
        "Signer, as claimed": signature.get("issuer") or signature.get("common_name"),
        "Signed": signature.get("time"),
        "Made with": ", ".join(str(info.get("name")) for info in manifest.get("claim_generator_info") or []),
        "Actions": ", ".join(str(action.get("action")) for action in _actions(manifest)),
        "Source type": ", ".join(dict.fromkeys(origin.rpartition("/")[2] for origin in origins if origin)),
    }
    return [(name, str(value)) for name, value in rows.items() if value]


def _actions(manifest: dict[str, Any]) -> list[dict[str, Any]]:
    lists = [a.get("data") for a in manifest.get("assertions", []) if str(a.get("label")).startswith("c2pa.actions")]
    return [
        action
        for data in lists
        if isinstance(data, dict)
        for action in data.get("actions", [])
        if isinstance(action, dict)
    ]
