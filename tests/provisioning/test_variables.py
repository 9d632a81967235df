"""Variables of the environment that a connection cannot be made with."""

import pytest

from rushlight_provisioning import Provisioner
from tests.support.provisioning import pull, refusal


@pytest.mark.parametrize("model", ["embedder", "hf:acme/tiny"])
@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("HF_ENDPOINT", "127.0.0.1:{port}"),
        ("HF_ENDPOINT", "http://127.0.0.1:port"),
        ("HF_TOKEN", "secret\N{ZERO WIDTH SPACE}"),
        ("HF_TOKEN", "secret\nsecret"),
        ("HTTPS_PROXY", "ftp://me:secret@127.0.0.1:{port}"),
        ("HTTPS_PROXY", "http://127.0.0.1:port"),
        ("SSL_CERT_FILE", "missing.pem"),
    ],
)
def test_a_bad_one_is_named_and_no_secret_is(hub, home, catalogue, monkeypatch, model, variable, value):
    for name in ("no_proxy", "NO_PROXY", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv(variable, value.format(port=hub.url.rpartition(":")[2]))
    message = refusal("download_failed", pull, Provisioner(home, catalogue=catalogue), model).message
    assert variable in message
    assert "secret" not in message
