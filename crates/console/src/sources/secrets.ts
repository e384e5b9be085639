// The daemon doesn't let a stored secret follow a data source to another server or account.

import { refusal } from "@/api/client";
import type { DataSource, SavedDataSource } from "@/api/schema";
import type { StoredSecretProps } from "@/forms/PasswordField";
import { t } from "@/text/language";

import { takes, usualPortOf } from "./source";

export type SecretKey = "password" | "privateKey" | "passphrase";

export function serverOf(source: DataSource): string {
  return `${source.host?.toLowerCase() ?? ""}:${source.port ?? usualPortOf(source) ?? ""}`;
}

/** What becomes of a stored secret while its field is left empty. */
export function storedSecretProps(key: SecretKey, source: DataSource, saved?: SavedDataSource): StoredSecretProps {
  if (!takes(source.type, key) || !saved?.secretsSet.includes(key)) {
    return {};
  }
  const isSameAccount = serverOf(saved) === serverOf(source) && saved.username === source.username;
  if (key === "passphrase") {
    // It goes with its key. The daemon asks for one if a new key needs it.
    return { isStored: isSameAccount && source.privateKey === undefined };
  }
  return { isStored: true, isNeededAgain: !isSameAccount };
}

/** Throws unless each secret that would be lost was given again, or removed. */
export function requireSecrets(source: DataSource, saved?: SavedDataSource): void {
  const keys: SecretKey[] = ["password", "privateKey"];
  const missing = keys.filter(
    (key) => source[key] === undefined && storedSecretProps(key, source, saved).isNeededAgain,
  );
  const detail = t(
    "The host, port or user has changed, so give this again, or remove it",
    "主机、端口或用户已更改，请重新提供，或将其移除",
  );
  if (missing.length > 0) {
    throw refusal(missing.map((key) => ({ pointer: `/${key}`, detail })));
  }
}
