import { readFileSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";

import { button, choose, field, fieldBox, nextStep, runNow, runState } from "./support/controls";
import { test } from "./support/fixtures";

test("the wizard makes a plain copy into a drop box", async ({ page, daemon, sftp, signIn }) => {
  await signIn("copier", "admin");
  const content = Buffer.from([0x1f, 0x8b, 0, 255]);
  sftp.put("/scans/eu/a.pdf", content);
  await daemon.addSource(sftp.source("scanner"));

  await page.goto("new-job");
  await choose(page, "Read files from", /scanner/);
  await choose(page, "Write records to", /scanner/);
  await field(page, "Name").fill("copy_scans");
  await page.getByText("Copy the files as they are").click();
  await expect(field(page, "Copy files to")).toBeVisible();
  await nextStep(page, 2);
  await field(page, "Path").fill("/scans");
  await field(page, "Output folder").fill("/copied");
  await page.getByText("Servers that allow no rename").click();
  await choose(page, "Way of uploading", /temporary suffix/);
  await expect(field(page, "Temporary suffix")).toHaveValue(".part");
  await nextStep(page, 3);
  await expect(page.getByText("there is nothing to map")).toBeVisible();
  await nextStep(page, 4);
  await expect(field(page, "Dirty records allowed")).toBeHidden();
  await button(page, "Create the job").click();

  await runNow(page);
  await expect(runState(page)).toHaveText("Succeeded");
  expect(readFileSync(join(sftp.folder, "copied/eu/a.pdf"))).toEqual(content);
});

test("a saved copy shows that it unpacks nothing, and offers the data date", async ({
  page,
  daemon,
  signIn,
  addFeed,
}) => {
  await signIn("copy_editor", "operator");
  await addFeed("slips", {
    reader: { path: "/slips/2026-03-01", fileFormat: "binary", column: undefined },
    writer: { dataSource: "slips_in", path: "/kept" },
  });
  await page.goto("jobs/slips/edit?step=2");
  await page.getByText("Choosing, unpacking and tidying files").click();
  await expect(fieldBox(page, "Compression")).toContainText(["None", "None"]);
  await expect(fieldBox(page, "Entries of an archive")).not.toContainText("*.csv");
  await button(page, "Use the data date").click();
  await button(page, "Save").click();
  await expect.poll(() => daemon.job("slips")).toMatchObject({ reader: { path: "/slips/{TX_DATE}" } });
});
