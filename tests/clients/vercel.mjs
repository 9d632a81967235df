import assert from "node:assert/strict";
import { openai } from "@ai-sdk/openai";
import { Output, embedMany, generateText, stepCountIs, streamText, tool } from "ai";
import * as cases from "./cases.mjs";

const model = openai(cases.MODEL);

const cells = {
  async chat() {
    const messages = [{ role: "user", content: cases.CAPITAL }];
    const first = await generateText({ model, messages });
    // The first answer goes back as an item_reference.
    messages.push(...first.response.messages, { role: "user", content: "And of Italy?" });
    const second = await generateText({ model, messages });
    assert.match(first.text, /Paris/);
    assert.match(second.text, /Rome/);
    assert.ok(second.usage.inputTokens > first.usage.totalTokens);
  },

  async streaming() {
    const result = streamText({ model, prompt: cases.CAPITAL });
    const pieces = [];
    for await (const piece of result.textStream) pieces.push(piece);
    cases.checkStream(pieces);
    assert.equal(await result.finishReason, "stop");
  },

  async tool_loop() {
    const { description, schema, run, cities } = cases.weatherTool();
    const tools = { get_weather: tool({ description, inputSchema: schema, execute: run }) };
    const result = streamText({ model, prompt: cases.WEATHER, tools, stopWhen: stepCountIs(3) });
    cases.checkToolLoop(cities, await result.text);
  },

  async typed_output() {
    const result = await generateText({ model, prompt: cases.PERSON, output: Output.object({ schema: cases.Person }) });
    assert.deepEqual(result.output, cases.ADA);
  },

  async embeddings() {
    const { embeddings } = await embedMany({ model: openai.embedding(cases.EMBEDDER), values: cases.TEXTS });
    cases.checkEmbeddings(embeddings);
  },

  async citations() {
    const tools = { file_search: openai.tools.fileSearch({ vectorStoreIds: [cases.STORE] }) };
    const providerOptions = { openai: { include: ["file_search_call.results"] } };
    const call = { model, prompt: cases.WARRANTY, tools, providerOptions };
    for (const result of [await generateText(call), streamText(call)]) {
      assert.equal((await result.sources)[0].filename, "warranty.txt");
      assert.equal((await result.toolResults)[0].output.results[0].filename, "warranty.txt");
    }
  },

  async errors() {
    const refused = generateText({ model: openai(cases.UNKNOWN_MODEL), prompt: "Hello" });
    await assert.rejects(refused, { statusCode: 404, message: /no-such-model/ });
  },
};

await cells[process.argv[2]]();
