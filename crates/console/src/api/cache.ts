import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";

import { problemOf } from "./client";
import { session, STATE } from "./queries";

/** The session has ended or become another user's, or the user's role has changed. */
function noticeChangedSession(error: Error): void {
  const status = problemOf(error)?.status;
  if (status === 401 || status === 403) {
    void cache.invalidateQueries(session, { cancelRefetch: false });
  }
}

export const cache: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError(error, query) {
      if (query.queryKey !== session.queryKey) {
        noticeChangedSession(error);
      }
    },
  }),
  mutationCache: new MutationCache({
    onError: noticeChangedSession,
    onSuccess: () => void cache.invalidateQueries({ queryKey: [STATE] }),
  }),
  defaultOptions: {
    // The daemon is often on a network with no way out, which a browser calls offline.
    queries: { retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});
