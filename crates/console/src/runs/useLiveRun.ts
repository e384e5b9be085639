import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { runUrl } from "@/api/client";
import { REFRESH_MS, run, runPartsKey } from "@/api/queries";
import type { Run } from "@/api/schema";

import { bytesDoneOf, hasEnded } from "./run";

const RATE_WINDOW_MS = 5000;

export interface Rate {
  bytesPerSecond: number;
  recordsPerSecond: number;
}

interface Sample {
  at: number;
  run: Run;
}

function rateOver(samples: Sample[]): Rate | undefined {
  const [first, last] = [samples[0], samples.at(-1)];
  if (!first || !last || last.at === first.at) {
    return undefined;
  }
  const perSecond = (count: (run: Run) => number) =>
    (1000 * Math.max(0, count(last.run) - count(first.run))) / (last.at - first.at);
  return { bytesPerSecond: perSecond(bytesDoneOf), recordsPerSecond: perSecond((run) => run.recordsRead) };
}

/**
 * A run as it goes. Only a running one gets an event stream: a browser has six connections to a host, and tabs left
 * open on runs that wait all night would use them up.
 */
export function useLiveRun(id: string) {
  const cache = useQueryClient();
  const query = useQuery({
    ...run(id),
    refetchInterval: ({ state }) => (state.data && !hasEnded(state.data) ? 1000 : REFRESH_MS),
  });
  const [rate, setRate] = useState<Rate>();
  const state = query.data?.state;

  useEffect(() => {
    if (state !== "running") {
      return undefined;
    }
    const events = new EventSource(runUrl(id, "events"));
    events.onmessage = (event: MessageEvent<string>) => {
      cache.setQueryData(run(id).queryKey, JSON.parse(event.data) as Run);
    };
    // Sampled by the clock, so that a stalled run's rate falls to nothing.
    let samples: Sample[] = [];
    const timer = setInterval(() => {
      const [at, latest] = [performance.now(), cache.getQueryData(run(id).queryKey)];
      samples = samples.filter((sample) => at - sample.at < RATE_WINDOW_MS).concat(latest ? [{ at, run: latest }] : []);
      setRate(rateOver(samples));
    }, 500);
    return () => {
      events.close();
      clearInterval(timer);
    };
  }, [id, state, cache]);

  useEffect(() => {
    const refresh = () => void cache.invalidateQueries({ queryKey: runPartsKey(id) });
    // A first request may be under way, and its answer already out of date.
    void cache.cancelQueries({ queryKey: runPartsKey(id) }).then(refresh);
    const timer = state === "running" || state === "waiting" ? setInterval(refresh, 2000) : undefined;
    return () => clearInterval(timer);
  }, [id, state, cache]);

  return { query, rate: state === "running" ? rate : undefined };
}
