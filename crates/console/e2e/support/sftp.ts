import { mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";

import { expect } from "@playwright/test";
import getPort from "get-port";

import type { DataSource } from "@/api/schema";

import { find, isRoot, program, run, Server } from "./programs";

export const HOST = "127.0.0.1";
export const USERNAME = "partner";

/** Writes a file as of an hour ago. A run would wait to see whether a newer one is still arriving. */
export function deliver(file: string, content: string | Buffer): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  const earlier = new Date(Date.now() - 3_600_000);
  utimesSync(file, earlier, earlier);
}

function makeKey(path: string): void {
  rmSync(path, { force: true });
  run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", path]);
}

/** OpenSSH. Through nss_wrapper it sees an account file of its own, so the machine's accounts are not involved. */
export class SftpServer {
  readonly folder: string;
  readonly keyFile: string;
  private server?: Server;

  private constructor(
    private readonly home: string,
    readonly port: number,
  ) {
    this.folder = join(home, "files");
    this.keyFile = join(home, "key");
    mkdirSync(this.folder, { recursive: true });
    makeKey(this.keyFile);
  }

  static async start(home: string): Promise<SftpServer> {
    const sftp = new SftpServer(home, await getPort({ host: HOST }));
    await sftp.restartWithNewHostKey();
    return sftp;
  }

  /** Gives the new key's fingerprint. */
  async restartWithNewHostKey(): Promise<string> {
    await this.stop();
    const hostKey = join(this.home, "host_key");
    makeKey(hostKey);
    if (isRoot) {
      mkdirSync("/run/sshd", { recursive: true });
    }
    const { uid, gid } = userInfo();
    const server = new Server(program("sshd"), ["-D", "-e", "-f", this.setting("sshd_config", this.config(hostKey))], {
      LD_PRELOAD: program("libnss_wrapper.so"),
      NSS_WRAPPER_PASSWD: this.setting("passwd", [
        `${USERNAME}:*:${uid}:${gid}::${this.folder}:/bin/sh`,
        "sshd:*:65533:65533::/run/sshd:/bin/false",
      ]),
      NSS_WRAPPER_GROUP: this.setting("group", [`${USERNAME}:x:${gid}:`]),
    });
    this.server = server;
    await expect.poll(() => server.output).toContain("Server listening");
    return run("ssh-keygen", ["-l", "-f", hostKey]).split(" ")[1] ?? "";
  }

  source(name: string): DataSource {
    const privateKey = readFileSync(this.keyFile, "utf8");
    return { name, type: "sftp", host: HOST, port: this.port, username: USERNAME, rootPath: this.folder, privateKey };
  }

  put(path: string, content: string | Buffer): void {
    deliver(this.path(path), content);
  }

  /** Where the server's file is on this machine. */
  path(path: string): string {
    return join(this.folder, path);
  }

  read(path: string): string {
    return readFileSync(join(this.folder, path), "utf8");
  }

  async stop(): Promise<void> {
    await this.server?.stop();
  }

  private config(hostKey: string): string[] {
    // Newer releases are several programs, which an unpacked sshd doesn't find by itself.
    const helpers = Object.entries({ SshdSessionPath: find("sshd-session"), SshdAuthPath: find("sshd-auth") });
    return [
      `ListenAddress ${HOST}:${this.port}`,
      `HostKey ${hostKey}`,
      `AuthorizedKeysFile ${this.keyFile}.pub`,
      "PidFile none",
      "UsePAM no",
      "StrictModes no",
      "PermitRootLogin yes",
      "DisableForwarding yes",
      "ForceCommand internal-sftp",
      "Subsystem sftp internal-sftp",
      ...helpers.flatMap(([keyword, path]) => (path ? [`${keyword} ${path}`] : [])),
    ];
  }

  private setting(name: string, lines: string[]): string {
    const path = join(this.home, name);
    writeFileSync(path, `${lines.join("\n")}\n`);
    return path;
  }
}
