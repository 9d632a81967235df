import cases
import pytest
from pydantic_ai import Agent, Embedder, ModelHTTPError, UsageLimits

MODEL = f"openai:{cases.MODEL}"


async def test_chat():
    agent = Agent(MODEL)
    first = await agent.run(cases.CAPITAL)
    second = await agent.run("And of Italy?", message_history=first.all_messages())

    assert "Paris" in first.output
    assert "Rome" in second.output


async def test_streaming():
    async with Agent(MODEL).run_stream(cases.CAPITAL) as result:
        cases.check_stream([piece async for piece in result.stream_text(delta=True, debounce_by=None)])


async def test_tool_loop():
    tool, cities = cases.weather_tool()
    result = await Agent(MODEL, tools=[tool]).run(
        cases.WEATHER, usage_limits=UsageLimits(request_limit=cases.MOST_TURNS)
    )
    cases.check_tool_loop(cities, result.output)


async def test_typed_output():
    assert (await Agent(MODEL, output_type=cases.Person).run(cases.PERSON)).output == cases.ADA


async def test_embeddings():
    result = await Embedder(f"openai:{cases.EMBEDDER}").embed_documents(cases.TEXTS)
    cases.check_embeddings(result.embeddings)


async def test_citations(base_url, store, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{base_url}/rag/{store}")
    result = await Agent(MODEL, model_settings={"openai_include_raw_annotations": True}).run(cases.WARRANTY)
    assert result.response.parts[-1].provider_details["annotations"][0]["filename"] == "warranty.txt"


async def test_errors():
    with pytest.raises(ModelHTTPError, match="model_not_found"):
        await Agent(f"openai:{cases.UNKNOWN_MODEL}").run("Hello")
