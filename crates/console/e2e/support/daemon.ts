import assert from "node:assert";
import { mkdirSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";
import getPort from "get-port";
import createClient, { type Client } from "openapi-fetch";

import type { DataSource, Job, paths, Role, RunState } from "@/api/schema";

import { run, Server } from "./programs";
import { HOST } from "./sftp";

export const PASSWORD = "console-test-password";
const TOKEN = "console-test-token-5d1f0b7c93aa4e62";
const BINARY = process.env.LONGSHORE_BINARY ?? join(import.meta.dirname, "../../../../target/debug/longshore");

interface Options {
  port?: number;
  /** A proxy's, if the browser goes through one. */
  origin?: string;
  settings?: Record<string, string>;
}

/** The real daemon, and short cuts through its API for what a test is not about. */
export class Daemon {
  readonly api: Client<paths>;

  private constructor(
    readonly url: string,
    directUrl: string,
    readonly files: string,
    private readonly server: Server,
  ) {
    this.api = createClient<paths>({ baseUrl: directUrl, headers: { Authorization: `Bearer ${TOKEN}` } });
    this.api.use({
      async onResponse({ response }) {
        if (!response.ok) {
          throw new Error(await response.text());
        }
      },
    });
  }

  static async start(home: string, prefix: string, { port, origin, settings }: Options = {}): Promise<Daemon> {
    const listen = `${HOST}:${port ?? (await getPort({ host: HOST }))}`;
    const directUrl = `http://${listen}${prefix}/`;
    const url = origin ? `${origin}${prefix}/` : directUrl;
    const files = join(home, "files");
    mkdirSync(files, { recursive: true });
    const server = new Server(BINARY, ["serve"], {
      LONGSHORE_LISTEN: listen,
      LONGSHORE_PUBLIC_URL: url,
      LONGSHORE_DATA_DIR: home,
      LONGSHORE_ADMIN_TOKEN: TOKEN,
      LONGSHORE_ADMIN_PASSWORD: PASSWORD,
      ...settings,
    });
    const readiness = () =>
      fetch(`${directUrl}readyz`).then(
        ({ status }) => status,
        () => server.output,
      );
    await expect.poll(readiness).toBe(200);
    return new Daemon(url, directUrl, files, server);
  }

  async addUser(name: string, role: Role): Promise<void> {
    await this.api.POST("/api/v1/users", { body: { name, role, password: PASSWORD } });
  }

  async addSource(body: DataSource): Promise<void> {
    await this.api.POST("/api/v1/data-sources", { body });
  }

  async addDatabase(name: string): Promise<void> {
    await this.addSource({ name, type: "sqlite", path: this.databasePath(name) });
  }

  databasePath(name: string): string {
    return join(this.files, `${name}.db`);
  }

  /** Each row is its values with `|` between them. */
  query(database: string, sql: string): string[] {
    return run("sqlite3", ["-cmd", ".timeout 10000", this.databasePath(database), sql])
      .split("\n")
      .filter(Boolean);
  }

  async addJob(body: Job): Promise<void> {
    await this.api.POST("/api/v1/jobs", { body });
  }

  async job(name: string) {
    return (await this.api.GET("/api/v1/jobs/{name}", { params: { path: { name } } })).data;
  }

  async savedJob(name: string): Promise<Job> {
    const job = await this.job(name);
    assert(job);
    return job;
  }

  /** Starts a run, and gives its id once it is in that state. */
  async runUntil(state: RunState, name: string, dataDate?: string): Promise<string> {
    const started = await this.api.POST("/api/v1/jobs/{name}/runs", { params: { path: { name } }, body: { dataDate } });
    const id = started.data?.id ?? "";
    const read = async () => (await this.api.GET("/api/v1/runs/{id}", { params: { path: { id } } })).data;
    await expect.poll(read).toMatchObject({ state });
    return id;
  }

  async stop(): Promise<void> {
    await this.server.stop();
  }
}
