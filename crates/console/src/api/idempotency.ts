// A request whose reply was lost may have taken effect. Until the daemon has answered it, the same request carries the
// same `Idempotency-Key`, so that trying again, even after a reload, starts or creates nothing twice.

import type { Middleware } from "openapi-fetch";

import type { paths } from "./schema";

const HEADER = "Idempotency-Key";
const STORAGE_KEY = "longshore.unanswered";
/** Later than this, the same request is more likely meant as a new one. */
const KEPT_MS = 15 * 60_000;

const ROUTES: string[] = [
  "/api/v1/calendars",
  "/api/v1/data-sources",
  "/api/v1/jobs",
  "/api/v1/jobs/{name}/backfills",
  "/api/v1/jobs/{name}/runs",
  "/api/v1/runs/{id}/replay",
  "/api/v1/runs/{id}/retry",
  "/api/v1/tokens",
  "/api/v1/users",
] satisfies (keyof paths)[];

interface Unanswered {
  /** Its address and body. */
  request: string;
  key: string;
  sentAt: number;
}

let unanswered = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "[]") as Unanswered[];

function remember(requests: Unanswered[]): void {
  unanswered = requests;
  const withoutSecrets = requests.filter(
    ({ request }) => !/password|passphrase|privateKey|clientKey|secretAccessKey|sessionToken/i.test(request),
  );
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(withoutSecrets));
}

/** `crypto.randomUUID` is missing from pages that are served without TLS. */
function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

export const idempotency: Middleware = {
  async onRequest({ request, schemaPath }) {
    if (request.method !== "POST" || !ROUTES.includes(schemaPath) || request.headers.has(HEADER)) {
      return;
    }
    const text = `${request.url} ${await request.clone().text()}`;
    const recent = unanswered.filter(({ sentAt }) => Date.now() - sentAt < KEPT_MS);
    const key = recent.find((earlier) => earlier.request === text)?.key ?? newKey();
    remember([...recent.filter((other) => other.key !== key), { request: text, key, sentAt: Date.now() }]);
    request.headers.set(HEADER, key);
  },
  async onResponse({ request, response }) {
    const key = request.headers.get(HEADER);
    // A refusal settles nothing: an ended session, for one, says nothing of an earlier try.
    if (key && (response.ok || response.status === 422)) {
      // The link can also break within the body.
      await response.clone().arrayBuffer();
      remember(unanswered.filter((other) => other.key !== key));
    }
  },
};
