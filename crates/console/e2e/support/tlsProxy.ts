import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer, type Server } from "node:https";
import { join } from "node:path";

import getPort from "get-port";

import { run } from "./programs";
import { HOST } from "./sftp";

/** Ends TLS for the paths under `prefix`, and passes them on without it, as nginx does for a `proxy_pass` with a path. */
export class TlsProxy {
  private constructor(
    readonly origin: string,
    private readonly server: Server,
  ) {}

  static async start(home: string, prefix: string, upstreamPort: number): Promise<TlsProxy> {
    const key = join(home, "proxy.key");
    const certificate = join(home, "proxy.crt");
    const kind = ["-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", `/CN=${HOST}`];
    run("openssl", ["req", ...kind, "-keyout", key, "-out", certificate]);
    const server = createServer({ key: readFileSync(key), cert: readFileSync(certificate) }, (incoming, outgoing) => {
      const { url = "", method, headers } = incoming;
      if (!url.startsWith(prefix)) {
        outgoing.writeHead(404).end();
        return;
      }
      const path = url.slice(prefix.length).replace(/^\/?/, "/");
      const upstream = request({ host: HOST, port: upstreamPort, path, method, headers, agent: false }, (reply) => {
        reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers));
      });
      upstream.on("error", () => outgoing.destroy());
      outgoing.on("close", () => upstream.destroy());
      incoming.pipe(upstream);
    });
    const port = await getPort({ host: HOST });
    await once(server.listen(port, HOST), "listening");
    return new TlsProxy(`https://${HOST}:${port}`, server);
  }

  stop(): void {
    this.server.closeAllConnections();
    this.server.close();
  }
}
