import { mkdirSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";

import { expect } from "@playwright/test";
import getPort from "get-port";

import { PASSWORD } from "./daemon";
import { program, run, Server } from "./programs";
import { HOST, USERNAME } from "./sftp";

export const DATABASE = "warehouse";

/** MariaDB, with an empty database that `USERNAME` and `PASSWORD` open. */
export class MariaDb {
  private constructor(
    readonly port: number,
    private readonly server: Server,
  ) {}

  static async start(home: string): Promise<MariaDb> {
    mkdirSync(home, { recursive: true });
    const settings = [
      "--no-defaults",
      `--user=${userInfo().username}`,
      `--basedir=${dirname(dirname(program("mariadbd")))}`,
      `--datadir=${join(home, "data")}`,
      `--tmpdir=${home}`,
      "--skip-name-resolve",
      "--innodb-log-file-size=16M",
      "--debug-no-sync",
    ];
    run("mariadb-install-db", [...settings, "--skip-test-db"]);
    const setUp = join(home, "init.sql");
    writeFileSync(
      setUp,
      `create database ${DATABASE} character set utf8mb4;\ngrant all on *.* to ${USERNAME} identified by '${PASSWORD}';\n`,
    );
    const port = await getPort({ host: HOST });
    const place = [`--bind-address=${HOST}`, `--port=${port}`, `--socket=${join(home, "socket")}`];
    const server = new Server(program("mariadbd"), [...settings, ...place, `--init-file=${setUp}`], {});
    await expect.poll(() => server.output).toContain("ready for connections");
    return new MariaDb(port, server);
  }

  /** Each row is its values with `|` between them. */
  query(sql: string): string[] {
    const login = [`-h${HOST}`, `-P${this.port}`, `-u${USERNAME}`, `-p${PASSWORD}`, "--skip-ssl", DATABASE];
    const output = run("mariadb", ["--no-defaults", "--default-character-set=utf8mb4", "-BN", ...login, "-e", sql]);
    return output.replaceAll("\t", "|").split("\n").filter(Boolean);
  }

  async stop(): Promise<void> {
    await this.server.stop();
  }
}
