import { readFileSync } from "node:fs";

import { expect } from "@playwright/test";
import iconv from "iconv-lite";

import { button, choose, field, fieldBox, nextStep } from "./support/controls";
import { test } from "./support/fixtures";

test("the wizard keeps every key that it has no field for", async ({ page, daemon, sftp, signIn, addFeed }) => {
  await signIn("editor", "operator");
  sftp.put("/rich/a.csv", "ID,city\n1,Oslo\nTOTAL,1\n");
  await addFeed("rich", {
    reader: {
      column: [
        { name: "id", header: "ID", type: "long", sqlType: "BIGINT" },
        { name: "note", optional: true },
      ],
      skipFooter: 1,
      maxRecordBytes: 4096,
      archivePassword: "zip-secret",
      stableFor: "1s",
      stableTimeout: "5m",
      reconcile: { recordCount: { from: "footer", pattern: "TOTAL,(\\d+)" } },
    },
    writer: { dataSource: "rich_db", table: "rich", createTable: true, receipts: false, setupSql: ["select 1"] },
    schedule: { type: "monthly", days: [1, "last"], at: "02:30", missed: "skip" },
  });
  const before = await daemon.job("rich");

  await page.goto("jobs/rich/edit");
  await field(page, "Description").fill("Changed");
  for (const step of [2, 3, 4]) {
    await nextStep(page, step);
  }
  await field(page, "Channels").fill("7");
  await button(page, "Save").click();
  await button(page, "Pause").click();
  await expect(page.getByText("Paused", { exact: true })).toBeVisible();
  await button(page, "Resume").click();
  await expect(button(page, "Pause")).toBeVisible();
  expect(await daemon.job("rich")).toEqual({
    ...before,
    description: "Changed",
    limits: { ...before?.limits, channels: 7 },
  });
});

test("JSON and the form edit one job, and the API's errors find their fields", async ({
  page,
  daemon,
  signIn,
  addFeed,
}) => {
  await signIn("typist", "operator");
  await addFeed("typed");
  await page.goto("jobs/typed/edit?view=json");
  const editor = field(page, "The job as JSON");
  const job = JSON.parse(await editor.inputValue()) as object;

  await editor.fill("{");
  await expect(page.getByRole("alert")).toContainText("not valid JSON");
  await expect(button(page, "Save")).toBeDisabled();
  await editor.fill(JSON.stringify({ ...job, limitz: {} }));
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toContainText(/\/limitz.*limits/);

  // The field is on another step, and folded away.
  await editor.fill(JSON.stringify({ ...job, retry: { attempts: 0 } }));
  await page.getByText("Form", { exact: true }).click();
  await page.getByText("Source and target").click();
  await button(page, "Save").click();
  await expect(field(page, "Attempts, with the first")).toBeInViewport();
  await expect(fieldBox(page, "Attempts, with the first")).toContainText("must be");
  await field(page, "Attempts, with the first").fill("5");

  await button(page, "Save").click();
  await expect(button(page, "Run now")).toBeVisible();
  expect((await daemon.job("typed"))?.retry?.attempts).toBe(5);
});

test("a mapping goes out as a template, and comes back as a Chinese spreadsheet saves it", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("mapper", "operator");
  sftp.put("/mapped/a.csv", "id,city\n1,Oslo\n");
  await addFeed("mapped");
  daemon.query("mapped_db", "create table mapped (ID integer, 城市 text)");

  await page.goto("jobs/mapped/edit?step=3");
  await expect(page.getByRole("row", { name: "city" })).toContainText("No place");
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download the template").click()]);
  expect(
    readFileSync(await download.path(), "utf8")
      .trim()
      .split(/\r?\n/),
  ).toEqual(["from,to", "id,ID", "city,", ",城市"]);

  const filled = {
    name: "mapping.csv",
    mimeType: "text/csv",
    buffer: iconv.encode("from,to\r\nid,ID\r\ncity,城市\r\n", "gbk"),
  };
  await page.locator("input[type=file]").setInputFiles(filled);
  await expect(page.getByText("is not UTF-8 text")).toBeVisible();
  await field(page, "Encoding of the template").click();
  await page.getByRole("option", { name: "gbk", exact: true }).click();
  await expect(page.getByRole("radio", { name: "By hand" })).toBeChecked();
  await button(page, "Save").click();
  await expect(button(page, "Run now")).toBeVisible();

  await daemon.runUntil("succeeded", "mapped");
  expect(daemon.query("mapped_db", "select ID, 城市 from mapped")).toEqual(["1|Oslo"]);
});

test("a job writes a file, with a column renamed and one added", async ({ page, daemon, sftp, signIn }) => {
  await signIn("relay", "operator");
  sftp.put("/relay/a.tsv", "id\tcity\n1\tOslo\n2\tLima\n");
  await daemon.addSource(sftp.source("relay"));

  await page.goto("new-job");
  await choose(page, "Read files from", "relay · SFTP");
  await choose(page, "Write records to", "relay · SFTP");
  await field(page, "Name").fill("relay");
  await nextStep(page, 2);
  await field(page, "Path").fill("/relay/*.tsv");
  await expect(page.getByRole("alert")).toContainText(/a\.tsv.*“Delimiter”.*“Fields in a record”: 1/);
  await button(page, "Guess the format").click();
  await expect(page.getByRole("cell", { name: "Lima", exact: true })).toBeVisible();
  await page.getByRole("tab", { name: "Columns and types" }).click();
  await field(page, "Name").nth(1).fill("town");
  await button(page, "Add a column").click();
  await field(page, "Output file").fill("/out/{TX_DATE}.csv");
  await nextStep(page, 3);
  await nextStep(page, 4);
  await button(page, "Create the job").click();
  await expect(button(page, "Run now")).toBeVisible();

  await daemon.runUntil("succeeded", "relay", "2026-03-14");
  expect(sftp.read("/out/2026-03-14.csv")).toBe("id,town,data_date\n1,Oslo,2026-03-14\n2,Lima,2026-03-14\n");
});
