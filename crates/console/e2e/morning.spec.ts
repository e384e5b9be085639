// What the overview, the job list and a job's pages say is true.

import { expect, type Page } from "@playwright/test";

import { button, dialog, link, runState } from "./support/controls";
import { test } from "./support/fixtures";

const GOOD = "id,city\n1,Oslo\n";
const BAD = "id,city\none,Oslo\n";

const rowOf = (page: Page, name: string) => page.getByRole("row").filter({ has: link(page, name) });
const ofJob = (name: string) => ({ params: { path: { name } } });

test("a poller's rejected file keeps one row on the overview, through empty polls, until it lands", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("early", "viewer");
  await addFeed("poller", {
    reader: { onlyNew: true, onNoFiles: "succeed", onBadFile: { action: "move", to: "/poller_bad" } },
    writer: { dataSource: "poller_db", table: "poller", createTable: true, commit: "file" },
  });
  for (let times = 0; times < 3; times++) {
    sftp.put("/poller/a.csv", BAD);
    await daemon.runUntil("failed", "poller");
  }
  const emptyPoll = await daemon.runUntil("succeeded", "poller");
  await page.goto(`runs/${emptyPoll}`);
  await expect(runState(page)).toHaveText("No file");

  await link(page, "Overview").click();
  await expect(rowOf(page, "poller")).toHaveText([/Failed.*a\.csv.*3 failures in all/]);
  await expect(button(page, "Dismiss")).toHaveCount(0);
  await link(rowOf(page, "poller"), "3 failures in all").click();
  await expect(page.getByRole("row")).toHaveText([/Data date/, /Failed/, /Failed/, /Failed/]);

  await link(page, "Overview").click();
  await expect(rowOf(page, "poller")).toBeVisible();
  sftp.put("/poller/a.csv", GOOD);
  await daemon.runUntil("succeeded", "poller");
  await expect(rowOf(page, "poller")).toHaveCount(0);
});

test("a dismissal spares a failure that comes while its dialog is open", async ({ page, daemon, signIn, addFeed }) => {
  await signIn("sweeper", "operator");
  await addFeed("absent", { reader: { path: "/absent/{TX_DATE}.csv" }, retry: { attempts: 1 } });
  await daemon.runUntil("failed", "absent", "2026-03-01");

  await page.goto("");
  await button(rowOf(page, "absent"), "Dismiss").click();
  await daemon.runUntil("failed", "absent", "2026-03-02");
  await expect(rowOf(page, "absent")).toContainText("2 failures in all");
  await button(dialog(page), "Dismiss").click();
  await expect(rowOf(page, "absent")).not.toContainText("in all");
  await expect(rowOf(page, "absent")).toContainText("2026-03-02");

  await link(rowOf(page, "absent"), "Open").click();
  await expect(runState(page)).toHaveText("Failed");
  await button(page, "Dismiss").click();
  await button(dialog(page), "Dismiss").click();
  await expect(button(page, "Dismiss")).toHaveCount(0);
});

test("the job list sorts and filters by state, and another date's success hides no failure", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("lister", "viewer");
  await addFeed("listed_a");
  await addFeed("listed_z", { reader: { path: "/listed_z/{TX_DATE}.csv" }, retry: { attempts: 1 } });
  sftp.put("/listed_z/2026-03-01.csv", GOOD);
  await daemon.runUntil("failed", "listed_z", "2026-03-09");
  await daemon.runUntil("succeeded", "listed_z", "2026-03-01");

  const rows = page.getByRole("row", { name: "listed_" });
  await page.goto("jobs?search=listed_");
  await expect(rows).toHaveText([/^listed_aNever run/, /^listed_zFailed2026-03-09/]);
  await page.getByRole("columnheader", { name: "State" }).click();
  await expect(rows).toHaveText([/^listed_z/, /^listed_a/]);
  await page.getByRole("combobox", { name: "State" }).click();
  await page.getByRole("option", { name: "Failed" }).click();
  await expect(rows).toHaveText([/^listed_z/]);
  await link(page, "listed_z").click();
  await expect(page.getByRole("alert")).toContainText("Not landed: 2026-03-09");
});

test("a late run names its deadline and the run that it waits for", async ({ page, daemon, signIn, addFeed }) => {
  await signIn("clockwatcher", "operator");
  await addFeed("tardy", {
    reader: { successMarker: { path: "/tardy/done", interval: "1h" } },
    alerts: [{ on: ["lateStart"], startBy: "1s", recipients: ["clockwatcher"], channels: ["inApp"] }],
    schedule: { type: "daily", at: "02:00" },
  });
  const ahead = await daemon.runUntil("waiting", "tardy", "2026-03-01");
  const soon = new Date(Date.now() + 10_000).toISOString().slice(0, 19);
  await daemon.api.PUT("/api/v1/jobs/{name}", {
    ...ofJob("tardy"),
    body: { ...(await daemon.savedJob("tardy")), timezone: "UTC", schedule: { type: "once", at: soon } },
  });

  await page.goto("?only=late");
  const row = rowOf(page, "tardy");
  await expect(row).toContainText(/Late: it was to start by [\d-]+ [\d:]+ UTC\./);
  await link(row, "Open").click();
  await expect(runState(page)).toHaveText("Queued, late");
  await link(page, "another run of this job").click();
  await expect(page).toHaveURL(new RegExp(ahead));
  await daemon.api.DELETE("/api/v1/jobs/{name}", ofJob("tardy"));
});

test("progress follows the records of a file that was fetched at once", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("patient", "operator");
  sftp.put("/paced/a.csv", `id,city\n${"1,Oslo\n".repeat(3000)}`);
  await addFeed("paced", { limits: { recordsPerSecond: 10 } });
  await page.goto(`runs/${await daemon.runUntil("running", "paced")}`);

  await expect(page.getByRole("row", { name: "a.csv" })).toContainText(/Reading, [1-9]\d?%/);
  const text = await page.getByRole("main").innerText();
  const percent = Number(/(\d+)%/.exec(text)?.[1]);
  const records = Number(/Records read\s+([\d,]+)/.exec(text)?.[1]?.replace(",", ""));
  expect(Math.abs(percent - records / 30)).toBeLessThan(2);

  await button(page, "Cancel the run").click();
  await expect(dialog(page).getByRole("button")).toHaveText(["Let it run", "Cancel the run"]);
  await button(dialog(page), "Cancel the run").click();
  await expect(runState(page)).toHaveText("Cancelled");
});

test("dirty records say when they are not all", async ({ page, daemon, sftp, signIn, addFeed }) => {
  await signIn("sifter", "operator");
  sftp.put("/sifted/a.csv", GOOD + "x,Lima\n".repeat(10_050));
  await addFeed("sifted", { limits: { dirtyRatio: 1 } });
  await page.goto(`runs/${await daemon.runUntil("succeeded", "sifted")}?tab=dirty`);
  await expect(page.getByText("Only the first 10,000 of 10,050")).toBeVisible();
  await expect(page.getByText("Reading stopped early")).toHaveCount(0);

  await addFeed("halted", { reader: { path: "/sifted" } });
  await page.goto(`runs/${await daemon.runUntil("failed", "halted")}?tab=dirty`);
  await expect(page.getByText("Reading stopped early")).toBeVisible();
});

test("the calendar tells a day with no file from a loaded one, and a backfill names days off the schedule", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("planner", "operator");
  await page.clock.install({ time: "2026-03-20T12:00:00+08:00" });
  sftp.put("/weekly/2026-03-01.csv", GOOD);
  await addFeed("weekly", {
    reader: { path: "/weekly/{TX_DATE}.csv", onNoFiles: "succeed" },
    schedule: { type: "weekly", days: ["mon"], at: "02:00" },
  });
  await daemon.runUntil("succeeded", "weekly", "2026-03-01");
  await daemon.runUntil("succeeded", "weekly", "2026-03-08");

  await page.goto("jobs/weekly");
  await expect(button(page, "2026-03-01 Succeeded")).toBeVisible();
  await expect(button(page, "2026-03-08 No file")).toBeVisible();
  await button(page, "2026-03-03 No run").click();
  await button(page, "2026-03-05 No run").click();
  await button(page, "Backfill").click();
  await button(dialog(page), "Start").click();
  await expect(page.getByText("The schedule has no run for 3 of these days")).toBeVisible();
});

test("an hourly job's runs show their hour on its clock, and other times name the browser's", async ({
  page,
  daemon,
  signIn,
  addFeed,
}) => {
  await signIn("traveller", "viewer");
  await addFeed("hourly", {
    timezone: "Asia/Kolkata",
    dataDateOffset: 0,
    reader: { path: "/hourly/{RUN_TIME:yyyyMMddHH}.csv", onNoFiles: "succeed" },
  });
  await daemon.api.POST("/api/v1/jobs/{name}/runs", {
    ...ofJob("hourly"),
    body: { scheduledAt: "2026-03-01T04:30:00Z" },
  });

  await page.goto("jobs/hourly");
  await page.getByRole("link", { name: "2026-03-01 10:00 UTC+5:30" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Run for 2026-03-01 · 10:00 UTC+5:30");
  await expect(page.getByText("2026-03-01 12:30:00 UTC+8")).toBeVisible();
});

test("a deleted job's pages offer nothing, and a new job of its name has no past", async ({
  page,
  daemon,
  signIn,
  addFeed,
}) => {
  await signIn("undertaker", "operator");
  await addFeed("gone", { retry: { attempts: 1 } });
  const run = await daemon.runUntil("failed", "gone");
  const saved = await daemon.savedJob("gone");
  const main = page.getByRole("main");

  await page.goto("jobs/gone");
  await expect(button(page, "Run now")).toBeVisible();
  await daemon.api.DELETE("/api/v1/jobs/{name}", ofJob("gone"));
  await expect(page.getByRole("alert")).toContainText("This job has been deleted");
  await expect(main.getByRole("button")).toHaveCount(0);

  await daemon.addJob(saved);
  await expect(main).toContainText("This job has not run yet");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await page.goto(`runs/${run}`);
  await expect(main).toContainText("This run's job has been deleted");
  await expect(button(page, "Retry")).toHaveCount(0);
  await expect(main.locator('a[href*="/jobs/"]')).toHaveCount(0);
});
