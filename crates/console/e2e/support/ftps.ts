import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";

import { expect } from "@playwright/test";
import getPort from "get-port";

import { PASSWORD } from "./daemon";
import { program, run, Server } from "./programs";
import { HOST } from "./sftp";

/** Only the anonymous account works without root. Its list of allowed "addresses" gives it a password. */
export const FTP_USERNAME = "ftp";

async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, HOST);
  return once(socket, "connect")
    .then(() => true)
    .catch(() => false)
    .finally(() => socket.destroy());
}

/** vsftpd with implicit TLS and a self-signed certificate. */
export class ImplicitFtpsServer {
  private constructor(
    readonly port: number,
    readonly folder: string,
    readonly certificateFile: string,
    private readonly server: Server,
  ) {}

  static async start(home: string): Promise<ImplicitFtpsServer> {
    const folder = join(home, "files");
    mkdirSync(folder, { recursive: true });
    const certificate = join(home, "certificate.pem");
    const key = join(home, "key.pem");
    const request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=partner".split(" ");
    run("openssl", [...request, "-keyout", key, "-out", certificate]);
    const passwords = join(home, "passwords");
    writeFileSync(passwords, `${PASSWORD}\n`);
    const port = await getPort({ host: HOST });
    const settings = {
      listen: "YES",
      listen_address: HOST,
      listen_port: port,
      background: "NO",
      run_as_launching_user: "YES",
      seccomp_sandbox: "NO",
      isolate: "NO",
      isolate_network: "NO",
      anonymous_enable: "YES",
      ftp_username: "nobody",
      anon_root: folder,
      secure_email_list_enable: "YES",
      email_password_file: passwords,
      ssl_enable: "YES",
      implicit_ssl: "YES",
      ssl_ciphers: "HIGH",
      rsa_cert_file: certificate,
      rsa_private_key_file: key,
      allow_anon_ssl: "YES",
      force_anon_logins_ssl: "YES",
      force_anon_data_ssl: "YES",
    };
    const config = join(home, "vsftpd.conf");
    const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
    writeFileSync(config, lines.join(""));
    const server = new Server(program("vsftpd"), [config], {});
    await expect.poll(async () => (await isListening(port)) || server.output).toBe(true);
    return new ImplicitFtpsServer(port, folder, certificate, server);
  }

  async stop(): Promise<void> {
    await this.server.stop();
  }
}
