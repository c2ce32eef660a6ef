// Requests to the server. A token goes in a header, so it is in no address, cookie or log.

/** `kind` is refused, clash, stale, unknown (the token is not), or failed. */
export class Fault extends Error {
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}

// Another tab may sign in as someone else; this one stays who it was.
const identity = Object.fromEntries(["token", "annotator"].map((key) => [key, localStorage.getItem(key) ?? ""]));

export function identify(key, value) {
  identity[key] = value;
  localStorage.setItem(key, value);
}

export async function request(path, body) {
  const headers = {
    "Content-Type": "application/json",
    "Authorization": `Bearer ${encodeURIComponent(identity.token)}`,
    "X-Annotator": encodeURIComponent(identity.annotator),
  };
  const options = { headers, signal: AbortSignal.timeout(90_000) };
  if (body) Object.assign(options, { method: "POST", body: JSON.stringify(body) });
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Fault("failed", "The server cannot be reached.");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  const kind = response.status === 401 ? "unknown" : answer?.kind ?? "failed";
  throw new Fault(kind, answer?.error ?? `The server answered ${response.status} ${response.statusText}.`);
}
