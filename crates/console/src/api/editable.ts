// What several people can edit. Each is read together with its `ETag`, and replaced only while that still holds.

import { omit, pick } from "es-toolkit";

import { definitionOf } from "@/jobs/job";
import { requireSecrets } from "@/sources/secrets";

import { api } from "./client";
import type { Calendar, DataSource, Job, SavedDataSource, UserRequest } from "./schema";

/** Reads the present definition. Its `replace` throws a 412 if someone has saved another since. */
export type Editable<Document> = () => Promise<{ definition: Document; replace: (body: Document) => Promise<unknown> }>;

async function read<Saved>(name: string, call: Promise<{ data?: Saved; response: Response }>) {
  const { data, response } = await call;
  const header = { "If-Match": response.headers.get("ETag") ?? undefined };
  return { saved: data as Saved, params: { path: { name }, header } };
}

export const editableJob =
  (name: string): Editable<Job> =>
  async () => {
    const { saved, params } = await read(name, api.GET("/api/v1/jobs/{name}", { params: { path: { name } } }));
    return { definition: definitionOf(saved), replace: (body) => api.PUT("/api/v1/jobs/{name}", { params, body }) };
  };

export function sourceDefinitionOf(saved: SavedDataSource): DataSource {
  return omit(saved, ["seenHostKey", "lockedUntil", "secretsSet"]);
}

export const editableSource =
  (name: string): Editable<DataSource> =>
  async () => {
    const { saved, params } = await read(name, api.GET("/api/v1/data-sources/{name}", { params: { path: { name } } }));
    return {
      definition: sourceDefinitionOf(saved),
      async replace(body) {
        // The jobs that use it may rule out the change, and then there is no point in asking for a secret.
        await api.PUT("/api/v1/data-sources/{name}", { params: { ...params, query: { dryRun: true } }, body });
        requireSecrets(body, saved);
        await api.PUT("/api/v1/data-sources/{name}", { params, body });
      },
    };
  };

export const editableCalendar =
  (name: string): Editable<Calendar> =>
  async () => {
    const { saved, params } = await read(name, api.GET("/api/v1/calendars/{name}", { params: { path: { name } } }));
    return { definition: saved, replace: (body) => api.PUT("/api/v1/calendars/{name}", { params, body }) };
  };

export const editableUser =
  (name: string): Editable<UserRequest> =>
  async () => {
    const { saved, params } = await read(name, api.GET("/api/v1/users/{name}", { params: { path: { name } } }));
    return {
      definition: pick(saved, ["name", "email", "role"]),
      replace: (body) => api.PUT("/api/v1/users/{name}", { params, body }),
    };
  };
