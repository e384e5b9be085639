import type { Concern } from "@/api/schema";
import type { Tone } from "@/parts/Pill";
import { t } from "@/text/language";
import { runStateNames } from "@/text/names";

export const concerns: Record<Concern, { name: string; tone: Tone }> = {
  failed: { name: runStateNames.failed, tone: "bad" },
  late: { name: t("Late", "已延迟"), tone: "flawed" },
  waiting: { name: runStateNames.waiting, tone: "waiting" },
  running: { name: runStateNames.running, tone: "busy" },
  queued: { name: runStateNames.queued, tone: "plain" },
};

export const worstFirst = Object.keys(concerns) as Concern[];
