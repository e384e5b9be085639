import createClient from "openapi-fetch";

import { basePath } from "@/paths";
import { language, t } from "@/text/language";

import { idempotency } from "./idempotency";
import { identity } from "./identity";
import type { Language, paths, Problem, Violation } from "./schema";

export class ApiError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

/** A request that gets no answer from the daemon itself, though perhaps one from a proxy. */
function unreachable(status: number): ApiError {
  const detail = t("Longshore did not answer. Is it running?", "Longshore 没有响应，请确认服务正在运行。");
  return new ApiError({ type: "about:blank", title: "", status, detail });
}

/** A refusal that the console makes itself, in the API's form. */
export function refusal(errors: Violation[]): ApiError {
  return new ApiError({ type: "about:blank", title: "", status: 422, detail: errors[0]?.detail ?? "", errors });
}

export function problemOf(error: unknown): Problem | undefined {
  return error instanceof ApiError ? error.problem : undefined;
}

/** Every call throws an `ApiError` unless it succeeds. */
export const api = createClient<paths>({
  baseUrl: location.origin + basePath,
  // The daemon takes the session cookie only with this header, which another site can't add.
  headers: { "X-Requested-With": "console", "Accept-Language": language },
});

api.use({
  async onResponse({ response }) {
    if (!response.ok) {
      const isProblem = response.headers.get("Content-Type") === "application/problem+json";
      throw isProblem ? new ApiError((await response.json()) as Problem) : unreachable(response.status);
    }
  },
  onError: () => unreachable(0),
});
// Replies pass through these in reverse order, so these two see them before the one above can throw.
api.use(identity, idempotency);

/** The daemon keeps it for the user's mail. */
export async function chooseLanguage(chosen: Language): Promise<void> {
  await api.PUT("/api/v1/me/language", { body: { language: chosen } });
}

export async function bodyOf<Body>(call: Promise<{ data?: Body }>): Promise<Body> {
  return (await call).data as Body;
}

/** For what the browser fetches by itself: event streams and downloads. */
export function runUrl(id: string, part: string, query: Record<string, string> = {}): string {
  const parameters = new URLSearchParams({ ...query, language }).toString();
  return `${basePath}api/v1/runs/${encodeURIComponent(id)}/${part}?${parameters}`;
}
