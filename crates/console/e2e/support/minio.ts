import { mkdirSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";
import getPort from "get-port";

import { PASSWORD } from "./daemon";
import { program, Server } from "./programs";
import { HOST } from "./sftp";

export const BUCKET = "feeds";
export const ACCESS_KEY = "longshore";

/** MinIO with one empty bucket. */
export async function startMinio(home: string): Promise<{ endpoint: string; server: Server }> {
  mkdirSync(join(home, "data", BUCKET), { recursive: true });
  const address = `${HOST}:${await getPort({ host: HOST })}`;
  const args = ["server", "--quiet", "--address", address, "--certs-dir", join(home, "certs"), join(home, "data")];
  const server = new Server(program("minio"), args, {
    HOME: home,
    MINIO_ROOT_USER: ACCESS_KEY,
    MINIO_ROOT_PASSWORD: PASSWORD,
    MINIO_BROWSER: "off",
    MINIO_UPDATE: "off",
  });
  const endpoint = `http://${address}`;
  const isReady = async () => (await fetch(`${endpoint}/minio/health/cluster`).catch(() => null))?.ok;
  await expect.poll(isReady, { timeout: 30_000 }).toBe(true);
  return { endpoint, server };
}
