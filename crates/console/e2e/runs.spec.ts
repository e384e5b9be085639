import { readFileSync } from "node:fs";

import { expect } from "@playwright/test";

import { button, dialog, field, link, runNow, runState } from "./support/controls";
import { test } from "./support/fixtures";

test("a failed run shows its error, its dirty records and its alert, and a retry mends it", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("oncall", "operator");
  sftp.put("/stock/a.csv", "id,city\n1,Oslo\ntwo,Lima\n3,Pune\n");
  await addFeed("stock", { alerts: [{ on: ["finalFailure"], recipients: ["oncall"], channels: ["inApp"] }] });

  await page.goto("jobs/stock");
  await runNow(page);
  await expect(runState(page)).toHaveText("Failed");
  await expect(page.getByRole("alert")).toContainText(/Too many dirty records.*What to do:.*Dirty records allowed/);
  const runUrl = page.url();

  await page.getByRole("tab", { name: "Dirty records" }).click();
  await expect(page.getByRole("row", { name: "two,Lima" }).getByRole("cell")).toHaveText([
    "/stock/a.csv",
    "3",
    "id",
    /two/,
    "two,Lima",
  ]);
  const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Download as CSV").click()]);
  expect(readFileSync(await download.path(), "utf8")).toContain('"two,Lima"');

  await link(page, "Overview").click();
  await expect(page.getByRole("row", { name: "stock" })).toContainText(/Failed.*Too many dirty records/);
  await link(page, "Inbox 1").click();
  await expect(page.getByRole("listitem").filter({ hasText: "stock · " })).toContainText(
    /Failed for good.*“Dirty records allowed”/s,
  );
  await page.getByRole("link", { name: /^stock · / }).click();
  await expect(page).toHaveURL(runUrl);
  await expect(link(page, "Inbox")).toBeVisible();

  await link(page, "Edit the job").click();
  await page.getByText("Rules", { exact: true }).click();
  await field(page, "Dirty records allowed").fill("1");
  await button(page, "Save").click();
  await page.getByRole("link", { name: "Failed" }).click();
  await button(page, "Retry").click();
  await expect(runState(page)).toHaveText("Succeeded, some dirty");
  await page.getByRole("tab", { name: "Attempts" }).click();
  await expect(page.getByRole("row", { name: /^\d / })).toHaveText([/^1Failed/, /^2Succeeded/]);
  expect(daemon.query("stock_db", "select * from stock order by id")).toEqual(["1|Oslo", "3|Pune"]);
});

test("a running run shows its progress and rate, and can be cancelled", async ({ page, sftp, signIn, addFeed }) => {
  await signIn("watcher", "operator");
  sftp.put("/slow/a.csv", `id,city\n${"1,Oslo\n".repeat(3_000_000)}`);
  await addFeed("slow", { limits: { bytesPerSecond: 50_000 } });

  await page.goto("jobs/slow");
  await runNow(page);
  await expect(runState(page)).toHaveText("Running");
  await expect(page.getByText(/\/ 21\.0 MB · [\d.]+ kB\/s/)).toBeVisible();
  await button(page, "Cancel the run").click();
  await button(dialog(page), "Cancel the run").click();
  await expect(runState(page)).toHaveText("Cancelled");
});

test("a waiting run says which marker it waits for, and goes on when that comes", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("waiter", "viewer");
  sftp.put("/marked/a.csv", "id,city\n1,Oslo\n");
  await addFeed("marked", { reader: { successMarker: { path: "/marked/done", interval: "500ms", retries: 1440 } } });
  await daemon.runUntil("waiting", "marked");

  await page.goto("?only=waiting");
  const row = page.getByRole("row", { name: "marked" });
  await expect(row).toContainText("/marked/done");
  await link(row, "Open").click();
  await expect(runState(page)).toHaveText("Waiting");
  sftp.put("/marked/done", "");
  await expect(runState(page)).toHaveText("Succeeded");
  await page.getByRole("tab", { name: "Log" }).click();
  await expect(page.getByRole("log")).toContainText("succeeded");
});

test("a range of the calendar is backfilled, and its days take the colour of their outcome", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("filler", "operator");
  await page.clock.install({ time: "2026-03-20T12:00:00+08:00" });
  sftp.put("/daily/2026-03-02.csv", "id,city\n2,Oslo\n");
  sftp.put("/daily/2026-03-04.csv", "id,city\n4,Pune\n");
  await addFeed("daily", { reader: { path: "/daily/{TX_DATE}.csv" }, retry: { attempts: 1 } });

  await page.goto("jobs/daily");
  await button(page, "2026-03-04 No run").click();
  await button(page, "2026-03-02 No run").click();
  await button(page, "Backfill").click();
  await button(dialog(page), "Start").click();
  for (const day of ["2026-03-02 Succeeded", "2026-03-03 Failed", "2026-03-04 Succeeded"]) {
    await expect(button(page, day)).toBeVisible();
  }
  expect(daemon.query("daily_db", "select id from daily order by id")).toEqual(["2", "4"]);

  sftp.put("/daily/2026-03-03.csv", "id,city\n3,Lima\n");
  await daemon.runUntil("succeeded", "daily", "2026-03-03");
  await button(page, "2026-03-03 Succeeded").click();
  await link(page, "See its runs").click();
  await expect(page.getByRole("row")).toHaveText([/Data date/, /Succeeded/, /Failed/]);
});
