from tests.support.real_models import CHAT_MODEL

QUESTIONS = ["What is the capital of France?", "And of Italy?"]


def test_a_chain_equals_chat_and_hits_the_cache(real_server):
    # A seed keeps timings from changing the size of a pass, and so its rounding.
    client, options = real_server.openai, {"model": CHAT_MODEL, "temperature": 0, "extra_body": {"seed": 0}}
    messages, chats, responses = [{"role": "system", "content": "Be brief."}], [], []

    # Each API has a key of its own, so that both start cold and pass through the cache alike.
    for question in QUESTIONS:
        messages.append({"role": "user", "content": question})
        chats.append(
            client.chat.completions.create(messages=messages, max_tokens=8, prompt_cache_key="c", **options)
        )
        messages.append(chats[-1].choices[0].message)
    for question in QUESTIONS:
        previous = responses[-1].id if responses else None
        options |= {"instructions": "Be brief.", "max_output_tokens": 8, "prompt_cache_key": "r"}
        responses.append(client.responses.create(input=question, previous_response_id=previous, **options))

    assert [r.output_text for r in responses] == [chat.choices[0].message.content for chat in chats]
    assert [
        (r.usage.input_tokens, r.usage.input_tokens_details.cached_tokens, r.usage.output_tokens)
        for r in responses
    ] == [
        (c.usage.prompt_tokens, c.usage.prompt_tokens_details.cached_tokens, c.usage.completion_tokens)
        for c in chats
    ]
    assert "Paris" in responses[0].output_text
    assert responses[1].usage.input_tokens_details.cached_tokens >= responses[0].usage.total_tokens - 1
