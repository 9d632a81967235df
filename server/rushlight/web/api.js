// Calls the server. Every failure but an abort becomes an Error whose message can be shown.

const UNREACHABLE = "The server cannot be reached. Check that rushlight serve is still running.";
const CUT_OFF = "The connection ended before the reply did.";

export function createApi(key) {
  async function request(method, path, body, signal) {
    const isJson = body !== undefined && !(body instanceof FormData);
    for (;;) {
      const offered = key.current();
      const headers = { ...(isJson && { "content-type": "application/json" }), ...authorization(offered) };
      const options = { method, headers, signal, body: isJson ? JSON.stringify(body) : body };
      const response = await explained(fetch(`v1/${path}`, options), UNREACHABLE);
      if (response.ok) return response;
      const error = await errorOf(response);
      if (error.code !== "invalid_api_key") throw error;
      await key.replace(offered);
    }
  }

  const json = async (...call) => explained((await request(...call)).json(), CUT_OFF);

  return {
    get: (path) => json("GET", path),
    post: (path, body) => json("POST", path, body),
    delete: (path) => json("DELETE", path),
    blob: async (path) => explained((await request("GET", path)).blob(), CUT_OFF),
    async *stream(path, body, signal) {
      yield* frames(await request("POST", path, { ...body, stream: true }, signal));
    },
  };
}

function authorization(key) {
  // A header holds bytes, and the server compares them with the key's UTF-8.
  return key ? { authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}` } : {};
}

function explained(promise, message) {
  return promise.catch((cause) => {
    throw cause.name === "AbortError" ? cause : new Error(message, { cause });
  });
}

const asError = ({ message, code }) => Object.assign(new Error(message), { code });

async function errorOf(response) {
  const body = await response.json().catch(() => null); // A proxy's error page is not JSON.
  return asError(
    body?.error ?? { message: `The server, or a proxy before it, answered HTTP ${response.status}.` },
  );
}

async function* frames(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  try {
    for (;;) {
      const { value, done } = await explained(reader.read(), CUT_OFF);
      if (done) throw new Error(CUT_OFF);
      const lines = (unfinished + value).split("\n");
      unfinished = lines.pop();
      for (const line of lines.filter((each) => each.startsWith("data: "))) {
        if (line === "data: [DONE]") return;
        const frame = JSON.parse(line.slice("data: ".length));
        // A failed job has an error too, but it is still a job.
        if (frame.error && !frame.object) throw asError(frame.error);
        yield frame;
      }
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}
