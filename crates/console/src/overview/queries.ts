import { queryOptions } from "@tanstack/react-query";

import { api, bodyOf } from "@/api/client";
import { allItems, pagedQuery } from "@/api/paging";
import { REFRESH_MS, STATE } from "@/api/queries";
import type { Concern } from "@/api/schema";

export const attention = (concern?: Concern) => ({
  ...pagedQuery([STATE, "attention", concern], 30, (page) =>
    api.GET("/api/v1/attention", { params: { query: { ...page, concern } } }),
  ),
  refetchInterval: REFRESH_MS,
});

export const allAttention = queryOptions({
  queryKey: [STATE, "allAttention"],
  queryFn: () => allItems((query) => api.GET("/api/v1/attention", { params: { query } })),
  refetchInterval: REFRESH_MS,
});

export const failuresOf = (job: string) =>
  queryOptions({
    queryKey: [STATE, "failures", job],
    queryFn: () => bodyOf(api.GET("/api/v1/attention", { params: { query: { job, concern: "failed" } } })),
    select: ({ items }) => items[0],
    refetchInterval: REFRESH_MS,
  });
