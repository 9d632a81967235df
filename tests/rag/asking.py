"""Fills a store and asks it questions, over HTTP."""

QUESTION = "How long is the warranty of the Aquilo pump?"


def user(text):
    return {"role": "user", "content": text}


def index(server, name, files):
    """`files` maps each name to its text and attributes."""
    store = server.openai.vector_stores.create(name=name)
    for filename, (text, attributes) in files.items():
        file = server.openai.files.create(file=(filename, text.encode()), purpose="assistants")
        server.openai.vector_stores.files.create_and_poll(
            file.id, vector_store_id=store.id, attributes=attributes, poll_interval_ms=20
        )
    return store.id


def ask(server, question=QUESTION, *, store="docs", **body):
    body = {"model": "tiny", "messages": [user(question)]} | body
    return server.http.post(f"/v1/rag/{store}/chat/completions", json=body)


def content(response):
    return response.json()["choices"][0]["message"]["content"]
