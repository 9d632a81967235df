import pytest

from rushlight import RushlightError, load_settings


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("RUSHLIGHT_HOME", str(tmp_path))


def test_overrides_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    text = 'port = 1\r\nhost = "localhost"\r\n[engine]\r\nthreads = 1\r\ncontext = 1024\r\nqueue_size = 1\r\n'
    (tmp_path / "config.toml").write_text(text, "utf-8-sig")
    monkeypatch.setenv("RUSHLIGHT_ENGINE__THREADS", "2")
    monkeypatch.setenv("RUSHLIGHT_ENGINE__CONTEXT", "2048")
    monkeypatch.setenv("RUSHLIGHT_ALIASES", '{"GPT": "tiny"}')
    settings = load_settings(port=None, engine={"context": 3072, "threads": None})

    assert (settings.port, settings.aliases) == (1, {"GPT": "tiny"})
    assert (settings.engine.queue_size, settings.engine.threads, settings.engine.context) == (1, 2, 3072)


@pytest.mark.parametrize(
    ("variable", "value", "named"),
    [
        ("RUSHLIGHT_PROT", "1", "did you mean port"),
        ("RUSHLIGHT_THREADS", "1", "RUSHLIGHT_ENGINE__THREADS"),
        ("RUSHLIGHT_ENGINE__THREDS", "1", "engine.threds"),
        ("RUSHLIGHT_PORT", "eighty", "port"),
        ("RUSHLIGHT_ENGINE__THREADS", "0", "engine.threads"),
        ("RUSHLIGHT_ALLOWED_HOSTS", "a,b", "JSON"),
        ("RUSHLIGHT_UPSTREAM__URL", "localhost:8000", "upstream.url"),
        ("RUSHLIGHT_API_KEY", " ", "api_key"),
        ("RUSHLIGHT_API_KEY", "clé", "api_key"),
        ("RUSHLIGHT_UPSTREAM__API_KEY", "two\nlines", "upstream.api_key"),
        ("RUSHLIGHT_CHAT__TEMPLATE", "~.templates/own.jinja", "chat.template"),
        ("RUSHLIGHT_CHAT__TEMPLATE", "missing.jinja", "missing.jinja"),
        ("RUSHLIGHT_ENGINE__OVERLAY", '{"search": {"max_length": 9}}', "engine.context"),
    ],
)
def test_a_bad_variable_is_named(monkeypatch, variable, value, named):
    monkeypatch.setenv(variable, value)
    with pytest.raises(RushlightError, match=named):
        load_settings()


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"port = ", "bad.toml"),
        (b"\xff\xfe", "bad.toml"),
        (b"[engin]\nthreads = 1", "engin"),
        (b"engine = 1", "engine"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, named):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(RushlightError, match=named):
        load_settings(tmp_path / "bad.toml")


def test_a_key_of_digits_stays_text_and_out_of_the_repr(monkeypatch):
    monkeypatch.setenv("RUSHLIGHT_API_KEY", "007123")
    monkeypatch.setenv("RUSHLIGHT_UPSTREAM__API_KEY", "7123")
    settings = load_settings()
    assert (settings.api_key.get_secret_value(), settings.upstream.api_key.get_secret_value()) == (
        "007123",
        "7123",
    )
    assert "7123" not in repr(settings.upstream) + repr(settings.api_key)


def test_a_key_loses_the_line_break_of_the_file_it_came_from(monkeypatch):
    monkeypatch.setenv("RUSHLIGHT_API_KEY", "secret\r\n")
    assert load_settings().api_key.get_secret_value() == "secret"
