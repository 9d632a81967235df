import assert from "node:assert/strict";
import OpenAI from "openai";
import { zodFunction, zodResponseFormat, zodTextFormat } from "openai/helpers/zod";
import * as cases from "./cases.mjs";

const client = new OpenAI();
const model = cases.MODEL;
const user = (content) => [{ role: "user", content }];

const cells = {
  async chat() {
    const chat = await client.chat.completions.create({ model, messages: user(cases.CAPITAL) });
    const response = await client.responses.create({ model, input: cases.CAPITAL });
    assert.match(chat.choices[0].message.content, /Paris/);
    assert.match(response.output_text, /Paris/);
  },

  async streaming() {
    const [ofChat, ofResponse] = [[], []];
    const chat = client.chat.completions.stream({ model, messages: user(cases.CAPITAL) });
    chat.on("content", (delta) => ofChat.push(delta));
    assert.equal(await chat.finalContent(), ofChat.join(""));
    const response = client.responses.stream({ model, input: cases.CAPITAL });
    response.on("response.output_text.delta", (event) => ofResponse.push(event.delta));
    assert.equal((await response.finalResponse()).output[0].content[0].text, ofResponse.join(""));
    [ofChat, ofResponse].forEach(cases.checkStream);
  },

  async tool_loop() {
    const { description, schema, run, cities } = cases.weatherTool();
    const tools = [zodFunction({ name: "get_weather", description, parameters: schema, function: run })];
    const runner = client.chat.completions.runTools({ model, messages: user(cases.WEATHER), tools, stream: true });
    cases.checkToolLoop(cities, await runner.finalContent());
  },

  async typed_output() {
    const response_format = zodResponseFormat(cases.Person, "person");
    const chat = await client.chat.completions.parse({ model, messages: user(cases.PERSON), response_format });
    const text = { format: zodTextFormat(cases.Person, "person") };
    const response = await client.responses.parse({ model, input: cases.PERSON, text });
    assert.deepEqual([chat.choices[0].message.parsed, response.output_parsed], [cases.ADA, cases.ADA]);
  },

  async embeddings() {
    const { data } = await client.embeddings.create({ model: cases.EMBEDDER, input: cases.TEXTS });
    cases.checkEmbeddings(data.map((each) => each.embedding));
  },

  async citations() {
    const grounded = new OpenAI({ baseURL: `${client.baseURL}/rag/${cases.STORE}` });
    const message = await grounded.chat.completions.stream({ model, messages: user(cases.WARRANTY) }).finalMessage();
    const tools = [{ type: "file_search", vector_store_ids: [cases.STORE] }];
    const { output } = await client.responses.stream({ model, input: cases.WARRANTY, tools }).finalResponse();
    assert.equal(message.annotations[0].url_citation.title, "warranty.txt");
    assert.equal(output[1].content[0].annotations[0].filename, "warranty.txt");
  },

  async errors() {
    const refused = client.responses.create({ model: cases.UNKNOWN_MODEL, input: "Hello" });
    await assert.rejects(refused, { status: 404, code: "model_not_found" });
  },
};

await cells[process.argv[2]]();
