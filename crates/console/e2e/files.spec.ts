// The ledger of files, and the ways on from a refused file.

import { createHash } from "node:crypto";

import { expect, type Page } from "@playwright/test";

import { button, dialog, field, link, runState } from "./support/controls";
import { test } from "./support/fixtures";

const OSLO = "id,city\n1,Oslo\n";
const LIMA = "id,city\n2,Lima\n";

async function confirm(page: Page, name: string): Promise<void> {
  await button(page.getByRole("main"), name).click();
  await button(dialog(page), name).click();
}

test("a second run of the same file offers to load only what is new, or to load it again", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("clicker", "operator");
  await addFeed("twice");
  const ids = () => daemon.query("twice_db", "select id from twice order by id");
  sftp.put("/twice/a.csv", OSLO);
  await daemon.runUntil("succeeded", "twice");
  sftp.put("/twice/b.csv", LIMA);

  await page.goto(`runs/${await daemon.runUntil("failed", "twice")}`);
  await expect(page.getByRole("row", { name: "a.csv" })).toContainText("Refused");
  await expect(page.getByRole("alert")).toContainText(
    /A file is already loaded.*“Skip what is loaded”.*“Load them again”/,
  );
  await button(page, "Skip what is loaded").click();
  await expect(runState(page)).toHaveText("Succeeded");
  await expect(page.getByRole("group", { name: "Files skipped" })).toHaveText("Files skipped1");
  expect(ids()).toEqual(["1", "2"]);

  await page.goto(`runs/${await daemon.runUntil("failed", "twice")}`);
  await confirm(page, "Load them again");
  await expect(runState(page)).toHaveText(/^Succeeded/);
  expect(ids()).toEqual(["1", "1", "2", "2"]);
  await page.goto("jobs?search=twice");
  await expect(page.getByRole("row", { name: "twice" })).toContainText("Succeeded");
});

test("a copy is marked and a revised file forgotten from the run that refused it", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("arbiter", "operator");
  await addFeed("resent", { reader: { onlyNew: true } });
  const ids = () => daemon.query("resent_db", "select id from resent order by id");
  sftp.put("/resent/a.csv", OSLO);
  await daemon.runUntil("succeeded", "resent");

  sftp.put("/resent/copy.csv", OSLO);
  await page.goto(`runs/${await daemon.runUntil("failed", "resent")}`);
  await confirm(page, "Mark and go on");
  await expect(runState(page)).toHaveText("Nothing new");
  await expect(button(page, "Dismiss")).toHaveCount(0);
  expect(ids()).toEqual(["1"]);

  sftp.put("/resent/a.csv", "id,city\n30,Pune\n");
  await page.goto(`runs/${await daemon.runUntil("failed", "resent")}`);
  await link(page, "Change the job's setting").click();
  await expect(field(page, "A loaded file that has changed")).toBeFocused();
  await page.goBack();
  await confirm(page, "Forget and load as new");
  await expect(runState(page)).toHaveText("Succeeded");
  expect(ids()).toEqual(["1", "30"]);
});

test("the files page finds a file by name or digest, and marks and forgets it", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("seeker", "operator");
  await addFeed("sought", { reader: { onlyNew: true } });
  const ids = () => daemon.query("sought_db", "select id from sought order by id");
  sftp.put("/sought/old.csv", OSLO);
  sftp.put("/sought/new.csv", LIMA);
  const rows = page.getByRole("row", { name: "/sought/" });

  await page.goto("jobs/sought");
  await link(page, "Its files").click();
  await expect(page.getByText("No such file")).toBeVisible();
  await button(page, "Mark files").click();
  await button(dialog(page), "Mark as loaded").click();
  await expect(dialog(page)).toContainText("Name at least one file");
  await field(dialog(page), "Paths").fill("/sought/old.csv");
  await button(dialog(page), "Mark as loaded").click();
  await expect(rows).toHaveText([/old\.csv.*Marked/]);
  await daemon.runUntil("succeeded", "sought");
  await expect(rows).toHaveText([/new\.csv.*Loaded/, /old\.csv.*Marked/]);
  expect(ids()).toEqual(["2"]);

  const search = field(page, "Name, pattern or SHA-256");
  await search.fill(createHash("sha256").update(LIMA).digest("hex"));
  await expect(rows).toHaveText([/new\.csv/]);
  await search.fill("o*.csv");
  await expect(rows).toHaveText([/old\.csv/]);
  await confirm(page, "Forget");
  await expect(rows).toHaveCount(0);
  await daemon.runUntil("succeeded", "sought");
  expect(ids()).toEqual(["1", "2"]);
});

test("a viewer sees the ledger and a refusal, and is offered nothing", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("onlooker", "viewer");
  await addFeed("watched");
  sftp.put("/watched/a.csv", OSLO);
  await daemon.runUntil("succeeded", "watched");
  await page.goto(`runs/${await daemon.runUntil("failed", "watched")}`);
  await expect(page.getByRole("row", { name: "a.csv" })).toContainText("Refused");
  await expect(page.getByText("Refused files")).toHaveCount(0);
  await page.goto("files?job=watched");
  await expect(link(page, "watched")).toBeVisible();
  await expect(page.getByRole("button", { name: /Forget|Mark/ })).toHaveCount(0);
});

test("a run's files show the header and the footer that were not loaded", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("framer", "operator");
  await addFeed("framed", { reader: { skipFooter: 1 } });
  sftp.put("/framed/a.csv", `${OSLO}TOTAL 1\n`);
  await page.goto(`runs/${await daemon.runUntil("succeeded", "framed")}`);
  await expect(page.getByRole("figure")).toHaveText([/header.*id,city/, /Footer.*TOTAL 1/]);
});
