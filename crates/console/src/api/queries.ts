import { type QueryFilters, queryOptions } from "@tanstack/react-query";
import { isEqual } from "es-toolkit";

import { browserZone } from "@/text/format";

import { api, bodyOf, problemOf } from "./client";
import { showUser } from "./identity";
import { allItems, pagedQuery } from "./paging";
import type { operations } from "./schema";

/** Starts the key of whatever the daemon itself holds. All of that is read again after any change. */
export const STATE = "state";
export const REFRESH_MS = 5000;
/** For what makes the daemon connect to a partner's server. */
export const SPARINGLY = { staleTime: 30_000, refetchOnWindowFocus: false, refetchOnReconnect: false };

export type RunFilter = NonNullable<operations["list_runs"]["parameters"]["query"]>;

/** The user who is logged in, or null. */
export const session = queryOptions({
  queryKey: [STATE, "me"],
  async queryFn({ client, queryKey }) {
    const user = await bodyOf(api.GET("/api/v1/me")).catch((error: unknown) => {
      if (problemOf(error)?.status === 401) {
        return null;
      }
      throw error;
    });
    const earlier = showUser(user);
    const others: QueryFilters = { predicate: (query) => !isEqual(query.queryKey, queryKey) };
    // What one user or role was shown is not for the next. A new role keeps the page, and any form on it.
    if (earlier?.name !== user?.name) {
      client.removeQueries(others);
    } else if (earlier?.role !== user?.role) {
      client.removeQueries({ ...others, type: "inactive" });
      void client.invalidateQueries(others);
    }
    return user;
  },
  // A role can change at any time.
  refetchInterval: ({ state }) => (state.data ? REFRESH_MS : false),
});

export const overview = queryOptions({
  queryKey: [STATE, "overview"],
  queryFn: () => bodyOf(api.GET("/api/v1/overview", { params: { query: { timezone: browserZone } } })),
  refetchInterval: REFRESH_MS,
});

export const sources = queryOptions({
  queryKey: [STATE, "sources"],
  queryFn: () => allItems((query) => api.GET("/api/v1/data-sources", { params: { query } })),
});

export const source = (name: string) =>
  queryOptions({
    queryKey: [STATE, "source", name],
    queryFn: () => bodyOf(api.GET("/api/v1/data-sources/{name}", { params: { path: { name } } })),
  });

export const folder = (name: string, path: string) =>
  queryOptions({
    queryKey: ["folder", name, path],
    queryFn: () =>
      allItems((page) =>
        api.GET("/api/v1/data-sources/{name}/files", { params: { path: { name }, query: { ...page, path } } }),
      ),
    ...SPARINGLY,
    staleTime: 0,
  });

export const tables = (name: string) =>
  queryOptions({
    queryKey: ["tables", name],
    queryFn: () =>
      allItems((query) => api.GET("/api/v1/data-sources/{name}/tables", { params: { path: { name }, query } })),
    ...SPARINGLY,
  });

export const jobs = queryOptions({
  queryKey: [STATE, "jobs"],
  queryFn: () => allItems((query) => api.GET("/api/v1/jobs", { params: { query } })),
});

export const job = (name: string) =>
  queryOptions({
    queryKey: [STATE, "job", name],
    queryFn: () => bodyOf(api.GET("/api/v1/jobs/{name}", { params: { path: { name } } })),
  });

export const overdueJobs = queryOptions({
  queryKey: [STATE, "overdueJobs"],
  queryFn: () => allItems((page) => api.GET("/api/v1/jobs", { params: { query: { ...page, overdue: true } } })),
  refetchInterval: REFRESH_MS,
});

export const jobHistory = (name: string) =>
  pagedQuery([STATE, "jobHistory", name], 10, (query) =>
    api.GET("/api/v1/jobs/{name}/history", { params: { path: { name }, query } }),
  );

export const calendars = queryOptions({
  queryKey: [STATE, "calendars"],
  queryFn: () => allItems((query) => api.GET("/api/v1/calendars", { params: { query } })),
});

export const calendar = (name: string) =>
  queryOptions({
    queryKey: [STATE, "calendar", name],
    queryFn: () => bodyOf(api.GET("/api/v1/calendars/{name}", { params: { path: { name } } })),
  });

export const auditLog = (filter: Partial<Record<"user" | "object" | "from" | "to", string>>) =>
  pagedQuery([STATE, "audit", filter], 50, async (page) => {
    const { data } = await api.GET("/api/v1/audit", { params: { query: { ...filter, ...page } } });
    return { data: typeof data === "string" ? undefined : data };
  });

const runPages = (filter: RunFilter) => (page: RunFilter) =>
  api.GET("/api/v1/runs", { params: { query: { ...filter, ...page } } });

export const runs = (filter: RunFilter) => pagedQuery([STATE, "runs", filter], 30, runPages(filter));

export const newestRuns = (filter: RunFilter, count: number) =>
  queryOptions({ queryKey: [STATE, "newestRuns", filter, count], queryFn: () => allItems(runPages(filter), count) });

export const run = (id: string) =>
  queryOptions({
    queryKey: [STATE, "run", id],
    queryFn: () => bodyOf(api.GET("/api/v1/runs/{id}", { params: { path: { id } } })),
  });

export const runPartsKey = (id: string) => [STATE, "runParts", id];

export const runFiles = (id: string) =>
  pagedQuery([...runPartsKey(id), "files"], 100, (query) =>
    api.GET("/api/v1/runs/{id}/files", { params: { path: { id }, query } }),
  );

export const runLog = (id: string) =>
  queryOptions({
    queryKey: [...runPartsKey(id), "log"],
    queryFn: () => allItems((query) => api.GET("/api/v1/runs/{id}/logs", { params: { path: { id }, query } })),
  });

export const dirtyRecords = (id: string) =>
  pagedQuery([...runPartsKey(id), "dirty"], 100, async (query) => {
    const { data } = await api.GET("/api/v1/runs/{id}/dirty-records", { params: { path: { id }, query } });
    return { data: typeof data === "string" ? undefined : data };
  });

export const notifications = (unread: boolean) =>
  pagedQuery([STATE, "notifications", unread], 30, (page) =>
    api.GET("/api/v1/notifications", { params: { query: { ...page, unread } } }),
  );

export const unreadCount = queryOptions({
  queryKey: [STATE, "unread"],
  queryFn: () => bodyOf(api.GET("/api/v1/notifications/unread-count")),
  refetchInterval: REFRESH_MS,
});

export const alertOptions = queryOptions({
  queryKey: [STATE, "alertOptions"],
  queryFn: () => bodyOf(api.GET("/api/v1/alert-options")),
});

export const users = queryOptions({
  queryKey: [STATE, "users"],
  queryFn: () => allItems((query) => api.GET("/api/v1/users", { params: { query } })),
  refetchInterval: REFRESH_MS,
});

export const tokens = queryOptions({
  queryKey: [STATE, "tokens"],
  queryFn: () => allItems((query) => api.GET("/api/v1/tokens", { params: { query } })),
});
