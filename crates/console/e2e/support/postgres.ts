import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { expect } from "@playwright/test";
import getPort from "get-port";

import { isRoot, program, run, Server } from "./programs";
import { HOST } from "./sftp";

const NOBODY = 65534;

export class PostgresServer {
  private constructor(
    readonly url: string,
    private readonly home: string,
    private readonly server: Server,
  ) {}

  static async start(): Promise<PostgresServer> {
    const home = mkdtempSync(join(tmpdir(), "longshore-postgres-"));
    // PostgreSQL refuses to run as root.
    const account = isRoot ? { uid: NOBODY, gid: NOBODY, cwd: home } : {};
    if (isRoot) {
      chownSync(home, NOBODY, NOBODY);
    }
    const data = join(home, "data");
    run(
      "initdb",
      ["--username=longshore", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync", data],
      account,
    );
    const port = String(await getPort({ host: HOST }));
    const settings = ["-h", HOST, "-p", port, "-k", "", "-D", data, "--fsync=off"];
    const server = new Server(program("postgres"), settings, {}, account);
    await expect.poll(() => server.output).toContain("ready to accept connections");
    return new PostgresServer(`postgres://longshore@${HOST}:${port}/postgres`, home, server);
  }

  /** Each row is its values with `|` between them. */
  query(sql: string): string[] {
    return run("psql", ["-XAtq", "-c", sql, this.url]).split("\n").filter(Boolean);
  }

  async stop(): Promise<void> {
    await this.server.stop();
    rmSync(this.home, { recursive: true });
  }
}
