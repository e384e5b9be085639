// The servers' programs are found as `crates/testkit` finds them: on the system, or where `scripts/get-servers`
// unpacks them.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

export const isRoot = process.geteuid?.() === 0;

const tools =
  process.env.LONGSHORE_TEST_TOOLS ??
  (isRoot ? "/var/cache/longshore-tests" : join(homedir(), ".cache/longshore-tests"));

function libraryFolders(root: string): string[] {
  return [join(root, "usr/lib"), join(root, "lib")]
    .filter((parent) => existsSync(parent))
    .flatMap((parent) => readdirSync(parent).map((name) => join(parent, name)))
    .filter((folder) => folder.includes("-linux-gnu"));
}

function postgresFolders(root: string): string[] {
  const parent = join(root, "usr/lib/postgresql");
  return existsSync(parent) ? readdirSync(parent).map((version) => join(parent, version, "bin")) : [];
}

const searchPath = ["/", tools]
  .flatMap((root) => [
    ...["bin", "sbin", "lib", "lib64", "lib/openssh"].map((folder) => join(root, "usr", folder)),
    ...libraryFolders(root),
    ...postgresFolders(root),
  ])
  .concat(process.env.PATH?.split(delimiter) ?? []);

const baseEnvironment = { LD_LIBRARY_PATH: libraryFolders(tools).join(delimiter) };

export function find(name: string): string | undefined {
  return searchPath.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

export function program(name: string): string {
  const path = find(name);
  if (!path) {
    throw new Error(`${name} is missing: run scripts/get-servers`);
  }
  return path;
}

/** Who a program runs as, if not the tests' own user. */
export interface Account {
  uid?: number;
  gid?: number;
  cwd?: string;
}

export function run(name: string, args: string[], account: Account = {}): string {
  return execFileSync(program(name), args, { ...account, env: baseEnvironment, encoding: "utf8" });
}

/** A server's process, and all that it has printed. */
export class Server {
  output = "";
  private readonly child: ChildProcess;

  constructor(path: string, args: string[], environment: Record<string, string>, account: Account = {}) {
    this.child = spawn(path, args, {
      ...account,
      env: { ...baseEnvironment, ...environment },
      stdio: ["ignore", "pipe", "pipe"],
    });
    // For a set-up that fails before anything knows to stop this server.
    process.once("exit", () => this.child.kill());
    this.child.stdout?.on("data", (text) => (this.output += String(text)));
    this.child.stderr?.on("data", (text) => (this.output += String(text)));
  }

  async stop(): Promise<void> {
    if (this.child.kill()) {
      await once(this.child, "exit");
    }
  }
}

/** What a Python script prints. It can import openpyxl. */
export function python(script: string): string {
  return execFileSync(join(tools, "python/bin/python"), ["-I", "-X", "utf8", "-c", script], { encoding: "utf8" });
}
