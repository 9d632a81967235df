// Calls the server. Every failure but an abort becomes an Error whose message can be shown.

const UNREACHABLE = "The server cannot be reached. Check that rushlight serve is still running.";
const SILENT = "The server is not responding. It may be stuck, or the machine may be out of memory.";
const CUT_OFF = "The connection ended before the reply did.";
const PATIENCE_MILLISECONDS = 10_000;

export function createApi(key) {
  async function request(method, route, body, { signal, prompt } = {}) {
    const isJson = body !== undefined && !(body instanceof FormData);
    for (;;) {
      const offered = key.current();
      const headers = { ...(isJson && { "content-type": "application/json" }), ...authorization(offered) };
      const content = isJson ? JSON.stringify(body) : body;
      const options = { method, headers, body: content, signal: signal ?? (prompt ? patience() : null) };
      const response = await explained(fetch(`v1/${route}`, options), UNREACHABLE);
      if (response.ok) return response;
      const error = await errorOf(response);
      if (error.code !== "invalid_api_key") throw error;
      await key.replace(offered);
    }
  }

  const json = async (...call) => explained((await request(...call)).json(), CUT_OFF);

  /** An option `prompt` marks a call that a healthy server answers at once, and `signal` ends one. */
  return {
    get: (route, options) => json("GET", route, undefined, options),
    post: (route, body, options) => json("POST", route, body, options),
    put: (route, body, options) => json("PUT", route, body, options),
    delete: (route) => json("DELETE", route),
    async blob(route) {
      const response = await request("GET", route);
      return { content: await explained(response.blob(), CUT_OFF), headers: response.headers };
    },
    async *stream(route, body, signal) {
      yield* frames(await request("POST", route, { ...body, stream: true }, { signal }));
    },
  };
}

/** For a path with parts that may hold any character: path`files/${id}`. */
export const path = (fixed, ...parts) => String.raw(fixed, ...parts.map(encodeURIComponent));

export const query = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value));

const patience = () => AbortSignal.timeout(PATIENCE_MILLISECONDS);

function authorization(key) {
  // A header holds bytes, and the server compares them with the key's UTF-8.
  return key ? { authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}` } : {};
}

function explained(promise, message) {
  return promise.catch((cause) => {
    if (cause.name === "AbortError") throw cause;
    const isSilent = cause.name === "TimeoutError";
    throw asError({ message: isSilent ? SILENT : message, code: isSilent ? "silent" : "unreachable" });
  });
}

const asError = ({ message, code, details }) => Object.assign(new Error(message), { code, details });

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
