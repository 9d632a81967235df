import cases
import openai
import pytest
from agents import Agent, FileSearchTool, Runner, function_tool
from cases import MODEL


async def test_chat():
    agent = Agent("Guide", model=MODEL)
    first = await Runner.run(agent, cases.CAPITAL)
    second = await Runner.run(agent, [*first.to_input_list(), {"role": "user", "content": "And of Italy?"}])

    assert "Paris" in first.final_output
    assert "Rome" in second.final_output


async def test_streaming():
    result = Runner.run_streamed(Agent("Guide", model=MODEL), cases.CAPITAL)
    raw = [event.data async for event in result.stream_events() if event.type == "raw_response_event"]
    pieces = [event.delta for event in raw if event.type == "response.output_text.delta"]

    cases.check_stream(pieces)
    assert result.final_output == "".join(pieces)


async def test_tool_loop():
    tool, cities = cases.weather_tool()
    result = await Runner.run(Agent("Forecaster", model=MODEL, tools=[function_tool(tool)]), cases.WEATHER)
    cases.check_tool_loop(cities, result.final_output)


async def test_typed_output():
    result = await Runner.run(Agent("Clerk", model=MODEL, output_type=cases.Person), cases.PERSON)
    assert result.final_output == cases.ADA


async def test_citations(store):
    tool = FileSearchTool([store], include_search_results=True)
    result = await Runner.run(Agent("Support", model=MODEL, tools=[tool]), cases.WARRANTY)
    search, answer = (item.raw_item for item in result.new_items)

    assert search.results[0].filename == answer.content[0].annotations[0].filename == "warranty.txt"


async def test_errors():
    with pytest.raises(openai.NotFoundError, match=cases.UNKNOWN_MODEL):
        await Runner.run(Agent("Guide", model=cases.UNKNOWN_MODEL), "Hello")
