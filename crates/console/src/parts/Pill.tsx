import type { ReactNode } from "react";

export type Tone = "plain" | "good" | "flawed" | "bad" | "busy" | "waiting" | "empty";

export function Pill({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <span className="pill" data-tone={tone}>
      {children}
    </span>
  );
}
