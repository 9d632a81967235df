// What every client is asked, as in cases.py. test_node.py runs one cell at a time.
import assert from "node:assert/strict";
import { z } from "zod";

export const MODEL = process.env.CLIENTS_MODEL;
export const EMBEDDER = "all-minilm-l6-v2";
export const UNKNOWN_MODEL = "no-such-model";
export const STORE = "docs";

export const CAPITAL = "Name the capital of France.";
export const WEATHER = "What is the weather in Oslo?";
export const PERSON = "Ada is 36 years old. Give her name and age.";
export const WARRANTY = "How long does the warranty of the Aquilo pump last?";
export const TEXTS = ["A cat sleeps.", "A kitten naps.", "Taxes are due."];

export const Person = z.object({ name: z.string(), age: z.number() });
export const ADA = { name: "Ada", age: 36 };

export function weatherTool() {
  const cities = [];
  const run = ({ city }) => {
    cities.push(city);
    return "It is snowing in Oslo.";
  };
  return { description: "Get the weather in a city.", schema: z.object({ city: z.string() }), run, cities };
}

export function checkToolLoop(cities, answer) {
  assert.deepEqual(cities, ["Oslo"], `Called with [${cities}], and wrote: ${answer}`);
  assert.ok(answer.trim());
  assert.doesNotMatch(answer, /tool_call/);
}

export function checkStream(pieces) {
  assert.ok(pieces.filter(Boolean).length > 1);
  assert.match(pieces.join(""), /Paris/);
}

export function checkEmbeddings([cat, kitten, taxes]) {
  const dot = (first, second) => first.reduce((sum, value, at) => sum + value * second[at], 0);
  assert.equal(cat.length, 384);
  assert.ok(dot(cat, kitten) > dot(cat, taxes) + 0.2);
}
