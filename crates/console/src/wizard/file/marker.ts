import type { Job, Strings } from "@/api/schema";
import type { Draft } from "@/forms/draft";

/** The first path's deepest folder that has no wildcard. A slash inside a date's pattern ends no folder. */
function folderOf(paths?: Strings): string {
  return /^(?:\{[^}]*\}|[^{*?])*\//.exec([paths].flat()[0] ?? "")?.[0] ?? "/";
}

export const markerBeside = (paths?: Strings): string => `${folderOf(paths)}_SUCCESS`;

/** A marker that lies beside the files moves with them. */
export function moveMarker({ reader }: Job, paths: Strings, set: Draft["set"]): void {
  const marker = reader.successMarker?.path;
  if (marker && folderOf(marker) === folderOf(reader.path)) {
    set("/reader/successMarker/path", folderOf(paths) + marker.slice(folderOf(marker).length));
  }
}
