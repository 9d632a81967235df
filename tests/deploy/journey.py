"""What every kind of installation must be able to do, with SmolLM2-135M and the embedder."""

import re
from urllib.parse import urljoin

import httpx
import openai

from tests.support.provisioning import wait_until
from tests.support.real_models import CHAT_MODEL

WARRANTY = "The warranty on the Heron kettle lasts seven years."
QUESTION = [{"role": "user", "content": "How long does the warranty on the Heron kettle last?"}]


def write_documents(folder):
    folder.mkdir()
    (folder / "warranty.md").write_text(f"# Warranty\n\n{WARRANTY}\n")
    (folder / "delivery.html").write_text("<h1>Delivery</h1><p>Parcels leave our depot on Tuesdays.</p>")
    return folder


def check_page_chat_and_rag(port, key):
    """The server has `write_documents` in its store `docs`, or is putting them there."""
    url = f"http://127.0.0.1:{port}"
    _check_page(url)
    options = {"model": CHAT_MODEL, "temperature": 0, "max_tokens": 32}
    with openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0) as client:
        capital = [{"role": "user", "content": "What is the capital of France?"}]
        chunks = client.chat.completions.create(messages=capital, stream=True, **options)
        assert "Paris" in "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
        assert client.get("/diagnostics", cast_to=object)["model"]["kernels"].startswith("fused (")

        wait_until(lambda: client.vector_stores.retrieve("docs").file_counts.completed == 2)
        grounded = client.with_options(base_url=f"{url}/v1/rag/docs")
        answer = grounded.chat.completions.create(messages=QUESTION, **options)
        assert answer.choices[0].message.content
        assert WARRANTY in answer.rushlight["sources"][0]["text"]

        # Whether the model's own sentence earns a citation depends on its wording. A quoted one always does.
        extractive = {"rag": {"mode": "extractive"}}
        quoted = grounded.chat.completions.create(messages=QUESTION, extra_body=extractive, **options)
        citation = quoted.choices[0].message.annotations[0].url_citation
        assert (citation.title, WARRANTY in citation.quote) == ("warranty.md", True)


def _check_page(url):
    with httpx.Client(base_url=url, trust_env=False) as http:
        page = http.get("/").raise_for_status().text
        assets = re.findall(r'(?:src|href)="([^"]+\.(?:js|css))"', page)
        assert assets
        for asset in assets:
            http.get(urljoin(f"{url}/", asset)).raise_for_status()
