import { join } from "node:path";

import { expect } from "@playwright/test";

import { button, dialog, link, logIn, runNow, runState } from "./support/controls";
import { Daemon, PASSWORD } from "./support/daemon";
import { test as base } from "./support/fixtures";
import { PostgresServer } from "./support/postgres";

const test = base.extend<object, { postgres: PostgresServer }>({
  postgres: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const postgres = await PostgresServer.start();
      await use(postgres);
      await postgres.stop();
    },
    { scope: "worker" },
  ],
  daemon: [
    async ({ home, postgres }, use) => {
      const settings = { LONGSHORE_DATABASE_URL: postgres.url };
      const daemon = await Daemon.start(join(home, "daemon"), "", { settings });
      await use(daemon);
      await daemon.stop();
    },
    { scope: "worker" },
  ],
});

test("with the state in PostgreSQL, one failure is mended and another dismissed", async ({
  page,
  postgres,
  daemon,
  sftp,
  addFeed,
}) => {
  await addFeed("ledger", { reader: { path: "/ledger/{TX_DATE}.csv" }, retry: { attempts: 1 } });
  await daemon.runUntil("failed", "ledger", "2026-03-01");

  await page.goto("jobs/ledger");
  await logIn(page, "admin", PASSWORD);
  await runNow(page, "2026-03-02");
  await expect(runState(page)).toHaveText("Failed");
  await link(page, "Overview").click();
  const row = page.getByRole("row", { name: "ledger" });
  await expect(row).toContainText(/2026-03-02.*2 failures in all/);

  sftp.put("/ledger/2026-03-02.csv", "id,city\n1,Oslo\n");
  await link(row, "Open").click();
  await button(page, "Retry").click();
  await expect(runState(page)).toHaveText("Succeeded");
  await link(page, "Overview").click();
  await expect(row).toContainText("2026-03-01");
  await button(row, "Dismiss").click();
  await button(dialog(page), "Dismiss").click();
  await expect(page.getByText("All is well")).toBeVisible();

  expect(postgres.query("select data_date, state from runs order by 1")).toEqual([
    "2026-03-01|failed",
    "2026-03-02|succeeded",
  ]);
  expect(daemon.query("ledger_db", "select * from ledger")).toEqual(["1|Oslo"]);
});
