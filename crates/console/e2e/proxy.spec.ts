import { readFileSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";
import getPort from "get-port";

import { button, field, link, logIn, runNow, runState } from "./support/controls";
import { Daemon, PASSWORD } from "./support/daemon";
import { test as base } from "./support/fixtures";
import { HOST } from "./support/sftp";
import { TlsProxy } from "./support/tlsProxy";

const PREFIX = "/data/longshore";

const test = base.extend({
  daemon: [
    async ({ home }, use) => {
      const port = await getPort({ host: HOST });
      const proxy = await TlsProxy.start(home, PREFIX, port);
      const daemon = await Daemon.start(join(home, "daemon"), PREFIX, { port, origin: proxy.origin });
      await use(daemon);
      proxy.stop();
      await daemon.stop();
    },
    { scope: "worker" },
  ],
});

test.use({ ignoreHTTPSErrors: true });

test("behind a TLS proxy and under a prefix, a link leads through the login to a run and its download", async ({
  page,
  context,
  daemon,
  sftp,
  addFeed,
}) => {
  sftp.put("/proxied/a.csv", `id,city\nx,Lima\n1,Oslo\n`);
  await addFeed("proxied", { limits: { dirtyRecords: 1 } });

  await page.goto("jobs/proxied");
  await logIn(page, "admin", PASSWORD);
  await expect(button(page, "Run now")).toBeVisible();
  expect(page.url()).toBe(`${daemon.url}jobs/proxied`);
  expect(await context.cookies()).toMatchObject([{ secure: true, httpOnly: true, path: `${PREFIX}/` }]);

  await runNow(page);
  await expect(runState(page)).toHaveText("Succeeded, some dirty");
  await page.reload();
  await page.getByRole("tab", { name: "Dirty records" }).click();
  const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Download as CSV").click()]);
  expect(readFileSync(await download.path(), "utf8")).toContain('"x,Lima"');

  await button(page, "admin").click();
  await page.getByRole("menuitem", { name: "Log out" }).click();
  await expect(field(page, "Password")).toBeVisible();
  expect(await context.cookies()).toEqual([]);
});
