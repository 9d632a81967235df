"""A store says when its embedder cannot read its files."""

import logging
from pathlib import Path

import pytest

from rushlight_rag.encode import languages
from rushlight_rag.encode.languages import language_of, unread_files
from tests.support.embedder import WordEmbedder
from tests.support.library import serving_words
from tests.support.provisioning import wait_until

ENGLISH = "The tenant must give thirty days' notice before moving out, and return all the keys."
GERMAN = (
    "Der Mieter muss dreißig Tage vor dem Auszug kündigen und alle Schlüssel an den Vermieter zurückgeben."
)
CHINESE = "租户必须在搬出前三十天通知房东并归还所有钥匙。"
NAMES = "Name | Stadt | Umsatz\n" + "Jürgen Müller | Köln am Rhein | 1200\nJosé García | São Paulo | 90\n" * 9


@pytest.mark.parametrize(
    ("chunks", "language"),
    [
        ([ENGLISH], "en"),
        ([GERMAN], "de"),
        ([CHINESE], "zh"),
        (["Le locataire doit donner un préavis de trente jours avant de quitter son logement."], "fr"),
        (["Арендатор должен предупредить за тридцать дней до выезда из квартиры."], "ru"),
        (["किरायेदार को घर छोड़ने से तीस दिन पहले सूचना देनी होगी।"], "hi"),
        ([ENGLISH, *[GERMAN] * 40], "de"),
        ([*[ENGLISH] * 8, GERMAN], "en"),
        ([f"7 | {GERMAN} | 2024"] * 3, "de"),
        ([NAMES], None),
        (["const el = doc.querySelector('#id');\nif (el) { el.value = fn(a, b) ?? 0; }\n" * 9], None),
        (["buy oat milk, pasta, bananas, salsa"], None),
        (["\ud800"], None),
        ([], None),
    ],
)
def test_the_language_of_a_file(chunks, language):
    assert language_of(chunks) == language


def test_no_source_file_of_the_library_is_taken_for_a_foreign_language():
    for path in Path(languages.__file__).parents[1].rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        if sum(letter.isalpha() and not letter.isascii() for letter in text) > 100:
            continue  # It lists the words of other languages.
        assert language_of([text[at : at + 900] for at in range(0, len(text), 900)]) in ("en", None), path


def test_a_stray_file_or_an_unknown_card_gives_no_notice():
    assert unread_files({"en": 90, None: 4, "de": 5, "it": 1}, ["en"]) == {"de": 5}
    assert unread_files({"de": 5}, []) == {}


@pytest.mark.parametrize(
    ("files", "known", "best"),
    [
        ({"en": 5, "de": 1, "zh": 1}, ["en"], "granite-embedding-107m-multilingual"),
        ({"de": 5, "ru": 1}, ["en", "de"], "paraphrase-multilingual-minilm-l12-v2"),
        ({"und": 3}, ["en"], None),
        ({"de": 5, "und": 3}, ["en", "de"], None),
    ],
)
def test_the_preset_that_is_named_reads_the_files(encoders, files, known, best):
    assert encoders.best_for(files, known) == best


def test_the_store_and_the_log_name_the_command_until_the_store_is_moved(home, caplog):
    english, many = WordEmbedder(languages=("en",)), WordEmbedder("many", languages=("en", "de", "zh"))
    caplog.set_level(logging.INFO)
    with serving_words(home, english, others=[many]) as server:
        stores = server.openai.vector_stores
        store_id = stores.create(name="leases").id

        def notice_after(*texts):
            for text in texts:
                file = server.openai.files.create(file=("lease.txt", text.encode()), purpose="assistants")
                stores.files.create_and_poll(file.id, vector_store_id=store_id, poll_interval_ms=10)
            return stores.retrieve(store_id).rushlight["language_notice"]

        assert notice_after(ENGLISH, NAMES) is None
        notice = notice_after(GERMAN, f"{GERMAN} Danke.", CHINESE)
        assert (notice["files"], notice["embedder"]) == ({"de": 2, "zh": 1}, "many")
        assert notice["message"].startswith("3 files are in German, Chinese, which words cannot read")
        assert notice["message"].endswith(f"rushlight ingest --store {store_id} --embedder many")
        wait_until(lambda: caplog.text.count("--embedder many") == 2)
        server.http.post(f"/v1/vector_stores/{store_id}", json={"rushlight": {"embedder": "many"}})
        wait_until(lambda: stores.retrieve(store_id).rushlight["embedder"] == "many")
        assert notice_after() is None
