import { Skeleton } from "antd";
import type { ReactNode } from "react";

import { isNotFound } from "@/api/found";

import { Failure } from "./Failure";

interface Props<Data> {
  query: { data: Data | undefined; error: Error | null; refetch: () => unknown };
  children: (data: Data) => ReactNode;
}

/** A query's loading and failed states. When a refresh fails, what was there stays unless it is gone. */
export function Loaded<Data>({ query, children }: Props<Data>) {
  const { error, refetch } = query;
  const data = isNotFound(error) ? undefined : query.data;
  return (
    <div className="stack">
      {error && <Failure error={error} onRetry={refetch} />}
      {data !== undefined ? children(data) : !error && <Skeleton active style={{ padding: 16, width: "auto" }} />}
    </div>
  );
}
