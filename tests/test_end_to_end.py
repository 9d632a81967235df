"""SmolLM2-135M, from its checkpoint, through the stock SDK."""

from tests.support.real_models import CHAT_MODEL

QUESTION = [{"role": "user", "content": "What is the capital of France?"}]


def ask(server, messages, **options):
    return server.openai.chat.completions.create(
        model=CHAT_MODEL, messages=messages, temperature=0, max_tokens=40, **options
    )


def test_a_streamed_answer_and_a_follow_up_from_the_cache(real_server):
    chunks = list(ask(real_server, QUESTION, stream=True, stream_options={"include_usage": True}))
    answer = "".join(chunk.choices[0].delta.content or "" for chunk in chunks[:-1])
    assert "Paris" in answer

    later = [
        *QUESTION,
        {"role": "assistant", "content": answer},
        {"role": "user", "content": "And of Italy?"},
    ]
    follow_up = ask(real_server, later)
    assert "Rome" in follow_up.choices[0].message.content
    assert follow_up.usage.prompt_tokens_details.cached_tokens >= chunks[-1].usage.total_tokens - 1


def test_logprobs_spell_the_answer_and_a_bias_changes_it(real_server):
    choice = ask(real_server, QUESTION, logprobs=True, top_logprobs=2, stop=["."]).choices[0]
    entries = choice.logprobs.content
    assert b"".join(bytes(entry.bytes) for entry in entries).decode() == choice.message.content
    assert all(entry.logprob == entry.top_logprobs[0].logprob <= 0 for entry in entries)

    paris = real_server.http.post("/v1/tokenize", json={"model": CHAT_MODEL, "input": " Paris"}).json()[
        "tokens"
    ]
    biased = ask(real_server, QUESTION, logit_bias={str(paris[0]): -100}, logprobs=True).choices[0]
    assert " Paris" in [entry.token for entry in entries]
    assert " Paris" not in [entry.token for entry in biased.logprobs.content]
