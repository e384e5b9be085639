// Asking and telling the ledger of files.

import { api, bodyOf } from "@/api/client";
import { pagedQuery } from "@/api/paging";
import { STATE } from "@/api/queries";
import { t } from "@/text/language";

const SHA_256 = /^[0-9a-f]{64}$/i;

/** `search` is part of a path, a pattern or a digest. */
export function deliveredFiles(job: string | undefined, search = "") {
  const text = search.trim();
  const filter = SHA_256.test(text) ? { job, digest: text.toLowerCase() } : { job, name: text };
  return pagedQuery([STATE, "files", filter], 50, (page) =>
    api.GET("/api/v1/files", { params: { query: { ...filter, ...page } } }),
  );
}

export function markFiles(name: string, body: { paths?: string[]; dataDate?: string | null }) {
  return bodyOf(api.POST("/api/v1/jobs/{name}/files/mark", { params: { path: { name } }, body }));
}

export function forgetFiles(name: string, paths: string[]) {
  return bodyOf(api.POST("/api/v1/jobs/{name}/files/forget", { params: { path: { name } }, body: { paths } }));
}

export const marking = {
  name: t("Mark as loaded", "标记为已加载"),
  effect: t(
    "No record is loaded from a marked file. Runs skip it until its bytes change.",
    "被标记的文件不会加载任何记录，在其内容变化之前，运行都会跳过它。",
  ),
};

export const forgetting = {
  name: t("Forget", "清除记录"),
  effect: t(
    "A forgotten file is loaded as new. Rows that it has already put in the target stay, and may then be there twice.",
    "清除记录后，文件会作为新文件加载。此前已写入目标的记录会保留，因此可能重复。",
  ),
};
