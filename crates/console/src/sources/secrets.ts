// The daemon doesn't let a stored secret follow a data source to another server or account, or through another hop.

import { isEqual } from "es-toolkit";
import { set } from "es-toolkit/compat";

import { refusal } from "@/api/client";
import type { DataSource, SavedDataSource } from "@/api/schema";
import { valueAt } from "@/forms/draft";
import type { StoredSecretProps } from "@/forms/PasswordField";
import { t } from "@/text/language";

import { takes, usualPortOf } from "./source";

export function serverOf(source: DataSource): string {
  return `${source.host?.toLowerCase() ?? ""}:${source.port ?? usualPortOf(source) ?? ""}`;
}

const throughProxy = ({ proxy }: DataSource) => [proxy?.type, proxy?.host.toLowerCase(), proxy?.port, proxy?.username];

function throughJumpHost(source: DataSource) {
  const { jumpHost } = source;
  return [...throughProxy(source), jumpHost?.host.toLowerCase(), jumpHost?.port, jumpHost?.username];
}

function toAccount(source: DataSource) {
  const { username, endpoint, region, bucket, accessKeyId } = source;
  return [...throughJumpHost(source), serverOf(source), username, endpoint, region, bucket, accessKeyId];
}

/** Each secret, by its name in `secretsSet`, and the way on which it travels. */
const routes = {
  password: toAccount,
  privateKey: toAccount,
  passphrase: toAccount,
  clientKey: toAccount,
  secretAccessKey: toAccount,
  sessionToken: toAccount,
  "proxy.password": throughProxy,
  "jumpHost.password": throughJumpHost,
  "jumpHost.privateKey": throughJumpHost,
  "jumpHost.passphrase": throughJumpHost,
};

export type SecretKey = keyof typeof routes;
export type SecretProps = (key: SecretKey) => StoredSecretProps;

const secretKeys = Object.keys(routes) as SecretKey[];

const pointerOf = (key: string): string => `/${key.replace(".", "/")}`;

function hasPlaceFor(key: SecretKey, source: DataSource): boolean {
  const [owner, inner] = key.split(".") as [keyof DataSource, string?];
  return takes(source.type, owner) && (inner === undefined || Boolean(source[owner]));
}

/** What becomes of a stored secret while its field is left empty. */
export function storedSecretProps(key: SecretKey, source: DataSource, saved?: SavedDataSource): StoredSecretProps {
  if (!hasPlaceFor(key, source) || !saved?.secretsSet.includes(key)) {
    return {};
  }
  const isSameRoute = isEqual(routes[key](saved), routes[key](source));
  if (key.endsWith("passphrase")) {
    // It goes with its key. The daemon asks for one if a new key needs it.
    const privateKey = valueAt(source, pointerOf(key.replace("passphrase", "privateKey")));
    return { isStored: isSameRoute && privateKey === undefined };
  }
  return { isStored: true, isNeededAgain: !isSameRoute };
}

const isLeftOut = (key: SecretKey, source: DataSource) => valueAt(source, pointerOf(key)) === undefined;

/** Throws unless each secret that would be lost was given again, or removed. */
export function requireSecrets(source: DataSource, saved?: SavedDataSource): void {
  const missing = secretKeys.filter(
    (key) => isLeftOut(key, source) && storedSecretProps(key, source, saved).isNeededAgain,
  );
  const detail = t(
    "The host, port or user has changed, so give this again, or remove it",
    "主机、端口或用户已更改，请重新提供，或将其移除",
  );
  if (missing.length > 0) {
    throw refusal(missing.map((key) => ({ pointer: pointerOf(key), detail })));
  }
}

/** Otherwise a new source whose name is taken would be tested with its namesake's secrets. */
export function withNoStoredSecrets(source: DataSource): DataSource {
  const copy = structuredClone(source);
  secretKeys.filter((key) => hasPlaceFor(key, source) && isLeftOut(key, source)).forEach((key) => set(copy, key, null));
  return copy;
}
