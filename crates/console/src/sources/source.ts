import type { DataSource, SourceType } from "@/api/schema";
import sourceKinds from "@/api/sourceKinds.json";

/** A row of the daemon's table of source types, from which `sourceKinds.json` is generated. */
interface SourceKind {
  holdsFiles: boolean;
  defaultPort: number | null;
  keys: string[];
  required: string[];
}

const kinds: Record<SourceType, SourceKind> = sourceKinds;

export function holdsFiles(type: SourceType): boolean {
  return kinds[type].holdsFiles;
}

export function takes(type: SourceType, key: keyof DataSource): boolean {
  return kinds[type].keys.includes(key);
}

export function requires(type: SourceType, key: keyof DataSource): boolean {
  return kinds[type].required.includes(key);
}

export function usualPortOf({ type, tls }: DataSource): number | undefined {
  return tls === "implicit" ? 990 : (kinds[type].defaultPort ?? undefined);
}

export function addressOf({ host, port, username, database, rootPath, path, bucket }: DataSource): string {
  if (bucket) {
    return `s3://${bucket}/${(rootPath ?? "").replace(/^\//, "")}`;
  }
  if (!host) {
    return path ?? rootPath ?? "/";
  }
  const place = (database ?? rootPath ?? "").replace(/^\//, "");
  return `${username ? `${username}@` : ""}${host}${port ? `:${port}` : ""}${place ? `/${place}` : ""}`;
}
